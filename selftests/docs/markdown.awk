# SPDX-License-Identifier: GPL-2.0
#
# Takes Markdown pages apart, into lines of "KIND PAGE LINE ANCHOR TEXT" with tabs
# between.  ANCHOR is a heading's own, and otherwise that of the "##" section.
#
#   heading   its text
#   link      its target
#   command   of a block marked sh or console, with continued lines joined
#   output    a line that a console block shows for the command before it
#   c         a line of a block marked c
#
# In a block with no language, a line that looks like a command is taken for one.

BEGIN {
	COMMAND = "^(\\$|sudo|pmuext|perf|make|echo|cat|insmod|modprobe|rmmod|[a-z.]+/[^ ]+) "
}

function emit(kind, line, text)
{
	printf "%s\t%s\t%d\t%s\t%s\n", kind, FILENAME, line, anchor, text
}

# As GitHub makes them.
function anchor_of(title,	name, before)
{
	name = tolower(title)
	gsub(/\]\([^)]*\)/, "", name)
	gsub(/[^a-z0-9_ -]/, "", name)
	gsub(/ /, "-", name)
	before = headings[FILENAME, name]++
	return before ? name "-" before : name
}

function add_to_command(text)
{
	sub(/^[ \t]*(\$ )?/, "", text)
	if (command == "")
		first_line = FNR
	command = command text
	if (sub(/\\$/, "", command))
		return
	if (command !~ /^(#|$)/)
		emit("command", first_line, command)
	command = ""
}

function find_links(text)
{
	gsub(/`[^`]*`/, "", text)
	while (match(text, /\]\([^)]*\)/)) {
		emit("link", FNR, substr(text, RSTART + 2, RLENGTH - 3))
		text = substr(text, RSTART + RLENGTH)
	}
}

FNR == 1 {
	anchor = "-"
	language = command = ""
}

/^ *```/ {
	indent = index($0, "`") - 1
	sub(/^ *`+ */, "")
	language = language != "" ? "" : $0 != "" ? $0 : "none"
	if (language ~ /^(bash|shell)$/)
		language = "sh"
	next
}

language != "" {
	text = substr($0, indent + 1)
	if (command != "" || language == "sh" || language == "none" && text ~ COMMAND ||
	    language == "console" && text ~ /^\$ /)
		add_to_command(text)
	else if (language == "console")
		emit("output", FNR, text)
	else if (language == "c")
		emit("c", FNR, text)
	next
}

/^#+ / {
	section = anchor
	is_subsection = /^###/
	sub(/^#+ +/, "")
	anchor = anchor_of($0)
	emit("heading", FNR, $0)
	if (is_subsection)
		anchor = section
}

{ find_links($0) }
