# SPDX-License-Identifier: GPL-2.0
#
# Prints "PATH MODE [VALUE]" for each file that pages in docs/ABI describe.
#
# A <placeholder> in a file's own name stands for each name in the first column of the
# entry's table.  In format/ and events/, the second column is then the file's value.
# For a single file there, that is the quoted text with which the description begins.

BEGIN {
	modes["(RO)"] = 444
	modes["(RO, root)"] = 400
	modes["(RW)"] = 644
	modes["(WO)"] = 200
}

function describe(path, value)
{
	print path, mode (path ~ /\/(format|events)\// ? " " value : "")
}

function end_entry(	i, j, head, tail)
{
	for (i = 1; i <= path_count; i++) {
		if (!match(paths[i], /<[a-z]+>[^\/]*$/) || !row_count) {
			describe(paths[i], quoted)
			continue
		}
		head = substr(paths[i], 1, RSTART - 1)
		tail = substr(paths[i], RSTART)
		sub(/<[a-z]+>/, "", tail)
		for (j = 1; j <= row_count; j++)
			describe(head names[j] tail, values[j])
	}
	path_count = row_count = in_table = 0
	mode = ""
}

$1 == "What:" {
	if (mode != "")
		end_entry()
	paths[++path_count] = $2
}

$1 == "Description:" {
	match($0, /\([^)]*\)/)
	access = substr($0, RSTART, RLENGTH)
	mode = (access in modes) ? modes[access] : "unknown"
	split($0, pieces, "\"")
	quoted = pieces[2]
}

/^\t\t===/ {
	in_table = !in_table
	next
}

in_table && /^\t\t[a-z]/ {
	names[++row_count] = $1
	values[row_count] = $2
}

END { end_entry() }
