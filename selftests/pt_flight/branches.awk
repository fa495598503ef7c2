# SPDX-License-Identifier: GPL-2.0
#
# awk -v cpu=N -f branches.awk STEPS BRANCH_LOG: the decoded steps, as lines of
# "KIND TO", are what the model's CPU did.  They come in the log's order, and
# where no step marks a gap, each run of them is in the log with no call, return or
# interrupt left out.

function complain(text)
{
	print text
	exit 1
}

# Whether the log, from line @at, has the steps @first to @last.  Sets @after.
function has_run(at, first, last,    step)
{
	for (step = first; step <= last; at++) {
		if (at > nr_branches)
			return 0
		if (branches[at] == steps[step])
			step++
		else if (shown[at])
			return 0
	}
	after = at
	return 1
}

FILENAME == "-" {
	steps[++nr_steps] = $1 ~ /^(call|return|jump|interrupt)$/ ? $2 "" : ""
	next
}

$1 == cpu && $2 != "not_taken" {
	branches[++nr_branches] = $4 ""
	shown[nr_branches] = $2 ~ /call|return|async/
}

END {
	after = 1
	for (first = 1; first <= nr_steps; first = last + 1) {
		last = first
		if (steps[first] == "")
			continue
		while (steps[last + 1] != "")
			last++
		for (at = after; branches[at] != steps[first] || !has_run(at, first, last); at++) {
			if (at > nr_branches)
				complain("steps " first " to " last ", which begin at " steps[first] ", did not happen")
		}
		checked += last - first + 1
	}
	if (checked < 100)
		complain("only " checked + 0 " steps were decoded")
}
