#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Oopses in a module, decoded where that is loaded at another address: in the next
# boot, and from the files that perf saves there.
# shellcheck source=selftests/pt_flight/common.sh
. ./common.sh

log=$out/oops/console.log
live=$out/next/live.json
kcore_dir=$out/next/perf.data/kcore_dir

# move_kcore BYTES: the same code, as with another KASLR offset.
move_kcore()
{
	perl -0777 -pe '($start, $count) = unpack("x32 Q x16 S", $_);
		for $i (0 .. $count - 1) {
			$address = \substr($_, $start + 56 * $i + 16, 8);
			$$address = pack("Q", unpack("Q", $$address) + '"$1"');
		}'
}

build_faulty
crash oops restart record log_branches survivable fatal
ktap_match "it goes on recording, and logs only three oopses that the kernel survives" \
	'^dumps 3, tracing 2$' "$(cat "$out/oops/output")"
next_boot oops decode_live save_kcore

ktap_check "the module has moved" test \
	"$(sed -n 's/^faulty .* 0xffffffff\([0-9a-f]*\).*/\1/p' "$out/next/modules")" != \
	"$(grep -m 1 -oP ' faulty=\K[0-9a-f]+' "$log")"
ktap_equal "a fatal oops is logged all the same, and its panic is not" "oops oops oops oops" \
	"$(jq -r '[.dumps[].cause] | join(" ")' "$live")"
for dump in 0 2 3; do
	ktap_match "dump $dump ends at the bad pointer" \
		'proc_reg_write faulty_write \[faulty\] faulty_read_nowhere \[faulty\]$' \
		"$(calls "$live" $dump)"
done
ktap_match "dump 1 ends at the BUG_ON(), although its report was slow to print" \
	'faulty_write \[faulty\] faulty_assert[.a-z0-9]* \[faulty\]$' "$(calls "$live" 1)"
ktap_equal "each fault is where the kernel says" \
	"$(grep -m 1 -oP 'RIP: 0010:\K[^/]+' "$log")" \
	"$(jq -r '.dumps[0].traces[0].steps[-1] | .function, .offset' "$live" | xargs printf '%s+%#x')"
for dump in 0 1; do
	ktap_check "the steps of dump $dump are the model's" \
		matches_model "$live" "$out/oops/branches.1" $dump
done
ktap_match "a user is told that the running kernel takes root" 'takes root' \
	"$(cat "$out/next/unprivileged")"

decode --json --kernel "$out/next/perf.data" "$log" >"$out/saved.json"
ktap_equal "perf's files give the same calls" "$(calls "$live" '')" "$(calls "$out/saved.json" '')"

mkdir "$out/moved"
move_kcore 0x1a400000 <"$kcore_dir/kcore" >"$out/moved/kcore"
move_symbols 0x1a400000 <"$kcore_dir/kallsyms" >"$out/moved/kallsyms"
ktap_check "at another KASLR offset they give the same steps" \
	cmp "$out/saved.json" <(decode --json --kernel "$out/moved" "$log")

sed '/ faulty_write\t/s/^\(.\{15\}\)./\1f/' "$kcore_dir/kallsyms" >"$out/rebuilt"
ktap_match "another build of the module is not used" '^Not decoded: \[faulty\], .*another build' \
	"$(decode --kernel "$kcore_dir" --symbols "$out/rebuilt" "$log")"
ktap_finish
