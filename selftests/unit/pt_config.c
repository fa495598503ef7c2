// SPDX-License-Identifier: GPL-2.0
/* Probing and validation, against made-up CPUs that promise more than they take. */
#include "../../pt/caps.c"
#include "../../pt/config.c"
#include "ktap.h"
#include "seed.h"

#define MACHINES	3000
#define CONFIGS		200
#define COUNT(array)	(sizeof(array) / sizeof((array)[0]))

#define PT		1ULL
#define BRANCH		(PT | RTIT_CTL_BRANCH_EN)
#define MTC(period)	(RTIT_CTL_MTC_EN | (u64)(period) << 14)

static const struct pt_cpuid icelake = { { { 1, 0xf, 0x7 }, { 0x02490002, 0x003f1fff } } };

/* A CPU, described as in the manual and apart from the code under test. */
struct cpu {
	struct pt_cpuid cpuid;
	u64 refused_bits;
	u32 refused_mtc, refused_cyc, refused_psb;
	bool needs_branch;
};

static bool value_in(u64 ctl, unsigned int shift, bool in_use, u32 bitmap)
{
	unsigned int value = ctl >> shift & 15;

	return (!value && !in_use) || bitmap >> value & 1;
}

static bool cpuid_offers(const struct pt_cpuid *cpuid, u64 ctl)
{
	static const u64 bits_of_ebx[] = {
		0x80, 0x0f780002, 0, 0x3c200, 0x1020, 0x10, 0, 1ULL << 31, 1ULL << 55,
	};
	u32 ebx = cpuid->subleaf[0][1], eax1 = cpuid->subleaf[1][0];
	u32 ebx1 = cpuid->subleaf[1][1], ranges = ebx & 4 ? eax1 & 7 : 0;
	u64 valid = 0x2d0d | ((1ULL << 4 * (ranges > 4 ? 4 : ranges)) - 1) << 32;

	for (unsigned int i = 0; i < COUNT(bits_of_ebx); i++)
		valid |= ebx >> i & 1 ? bits_of_ebx[i] : 0;
	return !(ctl & ~valid) && value_in(ctl, 14, ctl & 0x200, eax1 >> 16) &&
	       value_in(ctl, 19, false, ebx1) && value_in(ctl, 24, false, ebx1 >> 16);
}

static bool takes(const struct cpu *cpu, u64 ctl)
{
	return cpuid_offers(&cpu->cpuid, ctl) && !(ctl & cpu->refused_bits) &&
	       value_in(ctl, 14, ctl & 0x200, ~cpu->refused_mtc) &&
	       value_in(ctl, 19, false, ~cpu->refused_cyc) &&
	       value_in(ctl, 24, false, ~cpu->refused_psb) &&
	       (ctl & 0x2000 || !cpu->needs_branch);
}

static struct {
	unsigned int accepted, refused, lies;
	unsigned int unsound, needless, rash_probe, bad_reason, bad_ranges, bad_reverse;
} seen;

static const struct cpu *probed_cpu;

static bool accepts(u64 ctl)
{
	seen.rash_probe += !cpuid_offers(&probed_cpu->cpuid, ctl);
	return takes(probed_cpu, ctl);
}

static struct pt_caps probe(const struct cpu *cpu)
{
	struct pt_caps caps;

	probed_cpu = cpu;
	pt_caps_from_cpuid(&caps, &cpu->cpuid);
	pt_caps_probe(&caps, accepts);
	return caps;
}

static int validate(u64 config, const struct pt_caps *caps, u64 *ctl,
		    struct pt_reason *reason)
{
	return pt_config_parse(config, true, false, ctl, reason) ?:
	       pt_config_check(*ctl, caps, reason);
}

static const struct example {
	u64 config;
	int err;
	const char *reason;
	struct cpu flaws;
} examples[] = {
	{ 0 },
	{ 0x300e601 },
	{ PT },
	{ 0x80, -EINVAL, "config:7=1: reserved; allowed: 0" },
	{ 1ULL << 63, -EINVAL, "config:63=1: reserved; allowed: 0" },
	{ 0x2000, -EINVAL, "branch=1: needs pt=1; allowed: 0" },
	{ 0x20, -EINVAL, "fup_on_ptw=1: needs ptw=1; allowed: 0" },
	{ 0x1020, -EOPNOTSUPP, "ptw=1: not supported; allowed: 0" },
	{ MTC(5), -EOPNOTSUPP, "mtc_period=5: not supported; allowed: 0,3,6,9" },
	{ 6 << 24, -EOPNOTSUPP, "psb_period=6: not supported; allowed: 0,1,2,3,4,5" },
	{ 15 << 19, -EOPNOTSUPP,
	  "cyc_thresh=15: not supported; allowed: 0,1,2,3,4,5,6,7,8,9,10,11,12" },
	{ MTC(0), -EOPNOTSUPP, "mtc_period=0: not supported; allowed: 6,9",
	  { .refused_mtc = 0x9 } },
	{ MTC(3), -EOPNOTSUPP, "mtc=1: not supported; allowed: 0",
	  { .refused_mtc = 0xffff } },
	{ 0x400, -EOPNOTSUPP, "tsc=1: not supported; allowed: 0",
	  { .refused_bits = 0x400 } },
	{ 0, -EOPNOTSUPP, "exclude_user=0: not supported; allowed: 1",
	  { .refused_bits = 0x8 } },
	{ PT, -EOPNOTSUPP, "branch=0: the CPU faults without it; allowed: 1",
	  { .needs_branch = true } },
	{ BRANCH | MTC(3), 0, NULL, { .needs_branch = true } },
};

static void test_example(const struct example *example)
{
	struct pt_reason reason = {};
	struct cpu cpu = example->flaws;
	struct pt_caps caps;
	u64 ctl;
	int err;

	cpu.cpuid = icelake;
	caps = probe(&cpu);
	err = validate(example->config, &caps, &ctl, &reason);
	if (!ktap_result(err == example->err && !strcmp(reason.text, example->reason ?: ""),
			 "config %#llx: %s", example->config, example->reason ?: "accepted"))
		ktap_diag("got %d, \"%s\"", err, reason.text);
}

static void test_ctl(void)
{
	struct pt_reason reason;
	u64 implied, without;

	ktap_result(!pt_config_parse(0x400, true, false, &implied, &reason) &&
		    !pt_config_parse(PT, false, true, &without, &reason) &&
		    implied == 0x2508 && without == 0x104,
		    "branches are implied unless pt=1, and the rings follow the attr");
}

static void test_cpuid(void)
{
	const struct pt_cpuid broadwell = { { { 0, 1, 1 }, { ~0U, ~0U } } };
	const u32 expected[PT_NR_CAPS] = {
		1, 1, 1, 1, 1, 0, 0, 0, 0, 1, 1, 1, 0, 0, 2, 0x249, 0x1fff, 0x3f
	};
	struct pt_caps caps;

	pt_caps_from_cpuid(&caps, &icelake);
	ktap_result(!memcmp(caps.value, expected, sizeof(expected)),
		    "an honest CPUID gives its own capabilities");

	pt_caps_from_cpuid(&caps, &broadwell);
	ktap_result(caps.value[PT_CAP_TOPA_OUTPUT] && !caps.value[PT_CAP_PSB_PERIODS] &&
		    !caps.value[PT_CAP_MTC_PERIODS] && !caps.value[PT_CAP_NUM_ADDRESS_RANGES],
		    "a subleaf that does not exist is not believed");
}

static u64 rare_bits(void)
{
	u64 bits = ~0ULL;

	for (int i = 0; i < 3; i++)
		bits &= (u64)random() << 33 ^ (u64)random() << 16 ^ random();
	return bits;
}

static struct cpu random_cpu(void)
{
	/* Whole fields are refused by value, and the basics are tested above. */
	const u64 refusable = 0x0080ffff80001eb2;

	return (struct cpu){
		.cpuid = { { { 1, ~rare_bits(), 3 }, { ~rare_bits(), ~rare_bits() } } },
		.refused_bits = rare_bits() & refusable,
		.refused_mtc = rare_bits(),
		.refused_cyc = rare_bits(),
		.refused_psb = rare_bits(),
		.needs_branch = !random_below(8),
	};
}

static u64 random_config(void)
{
	u64 config = PT;

	for (int terms = random_below(6); terms; terms--) {
		u64 mask = pt_fields[random_below(PT_NR_FIELDS)].mask;

		config |= mask & (u64)(1 + random_below(15)) << __ffs64(mask);
	}
	if (config & RTIT_CTL_FUP_ON_PTW)
		config |= RTIT_CTL_PTW_EN;
	if (config & RTIT_CTL_MTC_RANGE)
		config |= RTIT_CTL_MTC_EN;
	return config;
}

/* It has to name a field and its value in @config, and not allow that value. */
static bool reason_fits(const struct pt_reason *reason, u64 config)
{
	char name[16], list[64], word[16], padded[sizeof(list) + 2];
	unsigned int value;

	if (sscanf(reason->text, "%15[a-z_]=%u: %*[^;]; allowed: %63[0-9,]",
		   name, &value, list) != 3)
		return false;

	scnprintf(word, sizeof(word), ",%u,", value);
	scnprintf(padded, sizeof(padded), ",%s,", list);
	for (unsigned int i = 0; i < PT_NR_FIELDS; i++) {
		u64 mask = pt_fields[i].mask;

		if (!strcmp(name, pt_fields[i].name))
			return (config & mask) >> __ffs64(mask) == value &&
			       !strstr(padded, word);
	}
	return false;
}

static void check_config(const struct cpu cpus[2], const struct pt_caps *caps)
{
	u64 config = random_config(), ctl = 0;
	struct pt_reason reason;
	int err = validate(config, caps, &ctl, &reason);
	bool works = takes(&cpus[0], ctl) && takes(&cpus[1], ctl);

	seen.accepted += !err;
	seen.refused += !!err;
	seen.lies += !works && cpuid_offers(&cpus[0].cpuid, ctl) &&
		     cpuid_offers(&cpus[1].cpuid, ctl);
	seen.unsound += !err && !works;
	seen.needless += err && works;
	seen.bad_reason += err && !reason_fits(&reason, config);
	seen.bad_reverse += pt_config_of(ctl) != config;
}

static void random_machine(void)
{
	const struct cpu cpus[2] = { random_cpu(), random_cpu() };
	struct pt_caps caps = probe(&cpus[0]), other = probe(&cpus[1]);
	unsigned int ranges = 0;

	pt_caps_intersect(&caps, &other);
	for (int i = 0; i < CONFIGS; i++)
		check_config(cpus, &caps);

	/* Between them, the two actions have both bits. */
	while (takes(&cpus[0], 0x2000 | 3ULL << (32 + 4 * ranges)) &&
	       takes(&cpus[1], 0x2000 | 3ULL << (32 + 4 * ranges)))
		ranges++;
	seen.bad_ranges += caps.value[PT_CAP_NUM_ADDRESS_RANGES] != ranges;
}

static bool is_canonical(u64 address, unsigned int bits)
{
	return !(address >> (bits - 1)) || !(~address >> (bits - 1));
}

static u64 address_near_an_edge(unsigned int bits)
{
	const u64 edges[] = { 0, 1ULL << (bits - 1), 1ULL << 63, -(1ULL << (bits - 1)) };

	return edges[random_below(COUNT(edges))] + random_below(9) - 4;
}

static void test_ranges(void)
{
	bool canonical = true, same = true;

	for (int i = 0; i < 100000; i++) {
		unsigned int bits = i & 1 ? 48 : 57;
		u64 start = address_near_an_edge(bits), ip = address_near_an_edge(bits);
		u64 size = address_near_an_edge(bits) - (i & 2 ? start : 0);
		struct pt_range range = pt_range_clamp(start, size, bits);

		canonical &= is_canonical(range.first, bits) && is_canonical(range.last, bits);
		if (ip && is_canonical(ip, bits))
			same &= (ip >= start && ip - start < size) ==
				(ip >= range.first && ip <= range.last);
	}
	ktap_result(canonical, "both ends of a range are canonical");
	ktap_result(same, "and it holds just the code that was asked for");
}

int main(int argc, char **argv)
{
	ktap_plan(COUNT(examples) + 12);
	for (unsigned int i = 0; i < COUNT(examples); i++)
		test_example(&examples[i]);
	test_ctl();
	test_cpuid();

	seed_from_arguments(argc, argv);
	test_ranges();
	for (unsigned int i = 0; i < MACHINES; i++)
		random_machine();
	ktap_result(seen.accepted > MACHINES && seen.lies > MACHINES,
		    "%u configs were accepted and %u refused, %u of them against CPUID",
		    seen.accepted, seen.refused, seen.lies);
	ktap_result(!seen.unsound, "every CPU takes what is accepted");
	ktap_result(!seen.needless, "what every CPU takes is accepted");
	ktap_result(!seen.bad_reason, "a refusal names a field, its value and others");
	ktap_result(!seen.bad_ranges, "the ranges are those that every CPU takes");
	ktap_result(!seen.rash_probe, "the probe tries nothing that CPUID denies");
	ktap_result(!seen.bad_reverse, "RTIT_CTL leads back to the config");
	ktap_finish();
}
