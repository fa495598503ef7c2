# SPDX-License-Identifier: GPL-2.0
#
# awk -f hardware/plan.awk hardware/PORTABLE */TESTS
#
# Prints a struct selftest for each program in TESTS, with the reason why it
# must not run on a real machine, if there is one.

function rule(pattern, reason)
{
	patterns[++nr_rules] = pattern
	reasons[nr_rules] = reason
}

BEGIN {
	model = "machine_(get|set|present)|machine\\.h|machine (get|set|present)"
	rule("cpu_set_online|/online", "it takes CPUs offline")
	rule("module_remove|pinned_load|rmmod +kvm|modprobe", "it loads or unloads other modules")
	rule("/proc/sys|sysctl|user_drop_privilege", "it changes the kernel's settings")
	rule("cpu_pin|cpu_take_priority|taskset", "it takes a fixed CPU for itself")
}

function text_of(file,    line, text)
{
	while ((getline line <file) > 0)
		text = text line "\n"
	close(file)
	return text
}

# Whether a file, or one that it includes or sources, or their code, uses the model.
function uses_model(file, directory,    text, name, code)
{
	if (file in visited)
		return 0
	visited[file] = 1
	text = text_of(file)
	if (text ~ model)
		return 1
	while (match(text, /\n(#include "|\. )[^"\n]+/)) {
		name = substr(text, RSTART, RLENGTH)
		text = substr(text, RSTART + RLENGTH)
		sub(/.*[ "\/]/, "", name)
		code = name
		sub(/\.h$/, ".c", code)
		if (uses_model(directory "/" name, directory) ||
		    uses_model("lib/" name, directory) || uses_model("lib/" code, directory))
			return 1
	}
	return 0
}

function reason_against(test,    source, directory, text, i)
{
	source = test ~ /\.sh$/ ? test : test ".c"
	directory = test
	sub(/\/.*/, "", directory)
	split("", visited)

	if (!(test in inside))
		return "it runs outside the emulated machine, and starts one"
	if (!(test in ordinary))
		return "it is a benchmark, a demo or for the debug kernel"
	if (uses_model(source, directory))
		return "it uses the emulated machine's model"
	text = text_of(source)
	for (i = 1; i <= nr_rules; i++)
		if (text ~ patterns[i])
			return reasons[i]
	if (!(test in bare))
		return "its arguments describe an emulated machine"
	return test in command ? "" : "it is not known to be safe on a machine in use"
}

function quoted(text)
{
	return text == "" || text == "-" ? "NULL" : "\"" text "\""
}

/^[ \t]*(#|$)/ {
	next
}

FILENAME ~ /PORTABLE$/ {
	command[$1] = $2 == "yes"
	feature[$1] = $3
	next
}

{
	test = FILENAME
	sub(/TESTS$/, $1, test)
	if (!(test in listed))
		tests[++nr_tests] = test
	listed[test] = 1
	if ($2 != "host")
		inside[test] = 1
	if ($3 == "quick" || $3 == "full")
		ordinary[test] = 1
	if (NF == 3)
		bare[test] = 1
}

END {
	for (n = 1; n <= nr_tests; n++) {
		reason = reason_against(tests[n])
		printf "{ %s, %s, %s, %d },\n", quoted(tests[n]), quoted(reason),
			quoted(feature[tests[n]]), command[tests[n]]
	}
}
