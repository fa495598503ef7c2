#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A forced panic, decoded in the next boot and from files, from logs good and bad.
# shellcheck source=selftests/pt_flight/common.sh
. ./common.sh

log=$out/panic/console.log
files=(--kernel "$kernel/vmlinux" --symbols "$out/next/kallsyms")
packaged=$(../machine/kernel 6.12)
ending='sysrq_handle_crash panic $'
[ "${KERNEL:-}" != debug ] || ending='return sysrq_handle_crash.* fault panic .*panic $'

# What is said of the log on standard input, and the status.
outcome()
{
	decode "$@" 2>&1
	echo "status $?"
}

# same DESCRIPTION FILTER...
same()
{
	ktap_check "$1 decodes the same" cmp "$out/expected" <("${@:2}" <"$log" | outcome "${files[@]}")
}

# without FIRST LAST: what is said of the log without those lines of the dump.
without()
{
	awk -v first="$1" -v last="$2" '!match($0, / [0-9]+\/[0-9]+ /) ||
		substr($0, RSTART) + 0 < first || substr($0, RSTART) + 0 > last' "$log" |
		outcome "${files[@]}"
}

# check_ending DESCRIPTION TEXT
check_ending()
{
	ktap_match "$1" "$ending" "$(grep -v '^status' <<<"$2" | tail -n 100 | tr -s ' \n' ' ')"
}

# A line of the recorder's, with any text.
forge()
{
	printf '%s *%s\n' "$1" "$(printf %s "$1" | gzip | tail -c 8 | od -An -N4 -tx4 | tr -d ' ')"
}

test_decoding()
{
	local live=$out/next/live.json

	ktap_match "it ends in the calls that led to the panic" "$SYSRQ_CALLS" "$(calls "$live")"
	ktap_equal "the CPU that faulted comes first, and nothing is missing" '[1,0] [] "panic"' \
		"$(jq -c '.dumps[] | [.traces[].cpu], .missing_lines, .traces[0].steps[-1].function' \
			"$live" | paste -sd ' ')"
	ktap_check "its steps are the model's" matches_model "$live" "$out/panic/branches.1"
	ktap_check "so are the other CPU's" matches_model "$live" "$out/panic/branches.1" 0 1
	ktap_check "fewer than 1 in 20 are gaps" \
		jq -e '.dumps[0].traces[0] | .gaps * 20 < (.steps | length)' "$live"
}

# The machine boots without the kernel's decompressor, so it has no KASLR of its own.
test_vmlinux()
{
	decode --json "${files[@]}" "$log" >"$out/vmlinux.json"
	ktap_match "with vmlinux, it ends in the same calls" "$SYSRQ_CALLS" "$(calls "$out/vmlinux.json")"
	ktap_check "and shows no step that the model did not take" \
		matches_model "$out/vmlinux.json" "$out/panic/branches.1"

	move_symbols 0x1a400000 <"$out/next/kallsyms" >"$out/moved"
	ktap_check "symbols at another KASLR offset give the same" cmp "$out/vmlinux.json" \
		<(decode --json --kernel "$kernel/vmlinux" --symbols "$out/moved" "$log")
}

test_untidy_logs()
{
	outcome "${files[@]}" "$log" >"$out/expected"
	same "a log without timestamps" sed 's/^\[[ 0-9.]*\] //'
	same "a log with syslog's prefixes" sed 's/^/Dec 26 11:00:00 host kernel: /'
	same "a log with CRLF" sed 's/\r*$/\r/'
	same "a log in UTF-16" iconv -t UTF-16
	same "a log with other messages in between" sed 'a[   15.000000] eth0: link is up *12345678'
	same "a log with every line twice" sed p
}

test_cut_logs()
{
	local total size last text

	read -r total size < <(jq -r '.dumps[0] | "\(.lines) \(.traces[0].bytes)"' "$out/vmlinux.json")
	last=$((2 + (size + 143) / 144))

	text=$(without 1 12)
	ktap_match "a log cut at its start says which lines are missing" \
		"^Missing: lines 1-12 of $total; the log is cut off at its start$" "$text"
	ktap_match "and which bytes" "^Missing: bytes 0-1439 of the $size from CPU 1$" "$text"
	check_ending "and still ends in the same calls" "$text"

	text=$(without 10 11)
	ktap_match "a hole is marked in its place" '^  lost +bytes 1008-1295 are not in the log' "$text"
	check_ending "and the trace goes on after it" "$text"

	text=$(without $((last - 4)) "$total")
	ktap_match "a log cut at its end says which lines are missing" \
		"^Missing: lines $((last - 4))-$total of $total; the log is cut off at its end$" "$text"
	ktap_match "and the modules' places" '^Missing: the places of 4 of 4 modules$' "$text"
	ktap_match "and decodes the rest" '^  call ' "$text"
	ktap_match "but does not claim to reach the panic" '^The trace does not reach the panic' "$text"

	ktap_match "an altered line counts as missing" "skipped 1 line.*Missing: lines 5 of $total " \
		"$(sed '/ 005\//s/trace 1/trace 0/' "$log" | outcome "${files[@]}" | tr '\n' ' ')"
	ktap_match "with no header left, it says so" "none of its three 'kernel' lines.*status 1" \
		"$(grep -v ' kernel release=' "$log" | outcome "${files[@]}" | tr '\n' ' ')"
}

# refuses DESCRIPTION REGEX OPTION...
refuses()
{
	ktap_match "$1" "$2.*status 1 $" "$(outcome "${@:3}" <"$log" | tr '\n' ' ')"
}

test_refusals()
{
	local id

	id=$(jq -r '.dumps[0].build_id' "$out/vmlinux.json")
	perl -0777 -pe "BEGIN { \$id = pack('H*', '$id') } s/\\Q\$id\\E/'x' x 20/e" \
		"$kernel/vmlinux" >"$out/other"
	refuses "another build ID is refused" "build ID $id, but .* has the build ID 7878" \
		--kernel "$out/other" --symbols "$out/next/kallsyms"
	sed '/ T fput$/s/^\(.\{15\}\)./\1f/' "$out/next/kallsyms" >"$out/other"
	refuses "so are the symbols of another build" "another build, with fput elsewhere" \
		--kernel "$kernel/vmlinux" --symbols "$out/other"
	refuses "so is Debian's stand-in for System.map" "debug package" \
		--kernel "$kernel/vmlinux" --symbols "$packaged"/root/boot/System.map-*
	refuses "so is a vmlinuz" "unpacked first" --kernel "$packaged/vmlinuz"
	refuses "so is a log with no dump" "has no dump" "${files[@]}" /dev/null
}

test_names()
{
	local line

	line=$(grep -m 1 -o 'pmuext-flight .* kernel [^*]*[^ *]' "$log")
	forge "${line/release=/release=$'\e[2J\xff"'}" | cat - "$log" >"$out/forged"
	ktap_match "a name from the log cannot drive the terminal" 'Linux \\x1b\[2J\\xff"[0-9]' \
		"$(decode "${files[@]}" "$out/forged")"
	ktap_equal "nor break the JSON" $'\e[2J\xef\xbf\xbd"'"$(cat "$kernel/release")" \
		"$(decode --json "${files[@]}" "$out/forged" | jq -r '.dumps[0].release')"
}

crash panic restart record log_branches sysrq
# shellcheck disable=SC2016
ktap_check "the dump is within its limits" awk '/pmuext-flight/ {
	sub(/\r/, ""); lines++; long += length(substr($0, index($0, "pmuext-flight"))) > 255
} END { exit !lines || lines > 198 || long }' "$log"
next_boot panic decode_beside_symbols

test_decoding
test_vmlinux
test_untidy_logs
test_cut_logs
test_refusals
test_names
ktap_finish
