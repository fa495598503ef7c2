# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# KTAP output for tests in shell, under busybox ash or bash.  Source it, report
# from the main shell (a subshell's results would not be counted), and end with
# ktap_finish.  Each check returns its verdict, so that a test can stop early:
#
#	ktap_check "the module loads" module_load || ktap_finish

ktap_count=0
ktap_failures=0

echo "KTAP version 1"

# ktap_diag TEXT...: a comment, of any number of lines.
ktap_diag()
{
	printf '%s\n' "$*" | sed 's/^/# /'
}

# ktap_pass DESCRIPTION
ktap_pass()
{
	ktap_count=$((ktap_count + 1))
	printf 'ok %d %s\n' "$ktap_count" "$1"
}

# ktap_fail DESCRIPTION [EXPLANATION...]
ktap_fail()
{
	local description="$1" line

	shift
	for line; do
		ktap_diag "$line"
	done
	ktap_count=$((ktap_count + 1))
	ktap_failures=$((ktap_failures + 1))
	printf 'not ok %d %s\n' "$ktap_count" "$description"
	return 1
}

# ktap_check DESCRIPTION COMMAND...: the command succeeds.  It runs in a
# subshell, and its output is shown only if it fails.
ktap_check()
{
	local description="$1" output

	shift
	if output=$("$@" 2>&1); then
		ktap_pass "$description"
	else
		ktap_fail "$description" "exit status $? from: $*" \
			${output:+"$output"}
	fi
}

# ktap_equal DESCRIPTION EXPECTED ACTUAL
ktap_equal()
{
	if [ "$2" = "$3" ]; then
		ktap_pass "$1"
	else
		ktap_fail "$1" "expected: $2" "     got: $3"
	fi
}

# ktap_match DESCRIPTION REGEX TEXT: some line matches the extended expression.
ktap_match()
{
	if printf '%s\n' "$3" | grep -E -e "$2" >/dev/null; then
		ktap_pass "$1"
	else
		ktap_fail "$1" "expected: /$2/" "     got: $3"
	fi
}

# ktap_skip_all REASON: in place of any result.
ktap_skip_all()
{
	printf '1..0 # SKIP %s\n' "$*"
	exit 4
}

# A test that checked nothing has failed.
ktap_finish()
{
	echo "1..$ktap_count"
	exit $((ktap_failures > 0 || ktap_count == 0))
}
