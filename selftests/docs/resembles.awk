# SPDX-License-Identifier: GPL-2.0
#
# resembles.awk SHOWN PRINTED: fails unless the manual shows what a command printed.
#
# Spacing and the length of a bar do not count, and a figure need only agree in whether
# it is 0.  A line "..." stands for any number of lines.

function shape(text,	result)
{
	gsub(/#+/, "#", text)
	gsub(/0x[0-9a-f]+/, "X", text)
	gsub(/[ \t]+/, " ", text)
	text = " " text " "
	while (match(text, /[ =]~?[0-9][0-9a-f.,]*/)) {
		result = result substr(text, 1, RSTART) \
			(substr(text, RSTART, RLENGTH) ~ /[1-9a-f]/ ? "N" : "0")
		text = substr(text, RSTART + RLENGTH)
	}
	result = result text
	gsub(/^ +| +$/, "", result)
	sub(/^Kernel: [^ ]*/, "Kernel:", result)
	return result
}

# Whether the lines from these on agree.
function agree(s, p)
{
	for (; s <= shown_count && shown[s] != "..."; s++)
		if (p > printed_count || shown[s] != printed[p++])
			return 0
	if (s > shown_count)
		return p > printed_count
	for (; p <= printed_count + 1; p++)
		if (agree(s + 1, p))
			return 1
	return 0
}

NF && FILENAME == ARGV[1]	{ shown[++shown_count] = shape($0) }
NF && FILENAME == ARGV[2]	{ printed[++printed_count] = shape($0) }
END				{ exit !agree(1, 1) }
