# SPDX-License-Identifier: GPL-2.0
#
# The model's branch log, as a trace would show it.  judge.sh lists the variables.

# Addresses are too big for awk's numbers, so they are compared as text.
function padded(address)
{
	return substr("x0000000000000000", 1, 17 - length(address)) address
}

function within(address, ranges,    limits, count, i)
{
	address = padded(address)
	count = split(ranges, limits, /[-,]/)
	for (i = 1; i < count; i += 2)
		if (address >= padded(limits[i]) && address < padded(limits[i + 1]))
			return 1
	return 0
}

function shown(address)
{
	if (!(address in cache))
		cache[address] = visible == "" || within(address, visible) ? address : "0"
	return cache[address]
}

function is_user(address)
{
	return length(address) < 16
}

after != "" && padded($4) == padded(after)	{ after = "" }
after != ""					{ next }

# A thread shows its own stack when it returns to user mode.
stack != "" && !is_user($3) && is_user($4)	{ selected[$1] = within($6, stack) }

{
	last = until != "" && padded($4) == padded(until)
	from = shown($3)
	to = last ? "0" : shown($4)
	if ((cpu == "" || cpu == $1) && (stack == "" || selected[$1]) && from to != "00")
		print from, to ($2 == "not_taken" ? " not_taken" : "")
	if (last)
		exit
}
