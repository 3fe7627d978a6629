/* The codes and formulas are the vendors' own, as they are published with perf and in Arm's telemetry
 * specifications. docs/metrics.md says where they are simplified. */
#include "event/topdown_models.h"

#define FRONTEND "frontend-bound"
#define SPECULATION "bad-speculation"
#define BACKEND "backend-bound"

/* clang-format off */

/* ---- Shares that several models have ---- */

static const struct share from_slots[] = {
    {FRONTEND, nullptr, "FE / SLOTS"},
    {SPECULATION, nullptr, "BAD / SLOTS"},
    {BACKEND, nullptr, "BE / SLOTS"},
    {RETIRING, nullptr, "RET / SLOTS"},
    {}};

static const struct share parts_from_slots[] = {
    {"fetch-latency", FRONTEND, "LATENCY / SLOTS"},
    {"fetch-bandwidth", FRONTEND, "(FE - LATENCY) / SLOTS"},
    {"branch-mispredicts", SPECULATION, "MISPREDICTS / SLOTS"},
    {"machine-clears", SPECULATION, "(BAD - MISPREDICTS) / SLOTS"},
    {"memory-bound", BACKEND, "MEMORY / SLOTS"},
    {"core-bound", BACKEND, "(BE - MEMORY) / SLOTS"},
    {"heavy-operations", RETIRING, "HEAVY / SLOTS"},
    {"light-operations", RETIRING, "(RET - HEAVY) / SLOTS"},
    {}};

/* A hypervisor that filters raw events lets them open and count 0. A share that is what the others leave would then
 * be all of the slots, so the slots are multiplied by this, which has no value if no stall was counted. */
#define IF_STALLS_COUNT " * (FE + BE) / (FE + BE)"

/* ---- Intel ---- */

/* The four level 1 events add up to the slots, so no width is needed. */
static const struct symbol_meaning intel_aliases[] = {
    {"SLOTS", .formula = "FE + BAD + BE + RET"},
    {"FE", .event = "topdown-fe-bound"},
    {"BAD", .event = "topdown-bad-spec"},
    {"BE", .event = "topdown-be-bound"},
    {"RET", .event = "topdown-retiring"},
    {"LATENCY", .event = "topdown-fetch-lat"},
    {"MISPREDICTS", .event = "topdown-br-mispredict"},
    {"MEMORY", .event = "topdown-mem-bound"},
    {"HEAVY", .event = "topdown-heavy-ops"},
    {}};

/* Most VMs lack the metrics register, and general counters stand in for it. */
static const struct symbol_meaning intel_general_counters[] = {
    {"SLOTS", .formula = "ALL" IF_STALLS_COUNT},
    {"BAD", .formula = "ALL - FE - BE - RET"},
    {"LATENCY", .formula = "WIDTH * EMPTY_CYCLES"},
    {"ALL", .event = "topdown.slots_p", .code = 0x01a4},
    {"FE", .event = "idq_uops_not_delivered.core", .code = 0x019c},
    {"BE", .event = "topdown.backend_bound_slots", .code = 0x02a4},
    {"RET", .event = "uops_retired.slots", .code = 0x02c2},
    {"EMPTY_CYCLES", .event = "idq_uops_not_delivered.cycles_0_uops_deliv.core", .code = 0x0600019c},
    {"MISPREDICTS", .event = "topdown.br_mispredict_slots", .code = 0x08a4},
    {"MEMORY", .event = "topdown.memory_bound_slots", .code = 0x10a4},
    {"HEAVY", .event = "uops_retired.heavy", .code = 0x01c2},
    {}};

static const struct symbol_meaning intel_small_core[] = {
    {"LATENCY", .event = "topdown_fe_bound.frontend_latency", .code = 0x7271},
    {"MISPREDICTS", .event = "topdown_bad_speculation.mispredict", .code = 0x0473},
    {"CORE", .event = "topdown_be_bound.alloc_restrictions", .code = 0x0174},
    {}};

static const struct share intel_small_core_parts[] = {
    {"fetch-latency", FRONTEND, "LATENCY / SLOTS"},
    {"fetch-bandwidth", FRONTEND, "(FE - LATENCY) / SLOTS"},
    {"branch-mispredicts", SPECULATION, "MISPREDICTS / SLOTS"},
    {"machine-clears", SPECULATION, "(BAD - MISPREDICTS) / SLOTS"},
    {"core-bound", BACKEND, "CORE / SLOTS"},
    {"resource-bound", BACKEND, "(BE - CORE) / SLOTS"},
    {}};

/* Sandy Bridge to Cascade Lake, and Goldmont. The aliases' scales hold the width. */
static const struct symbol_meaning intel_before_ice_lake[] = {
    {"BAD", .formula = "ISSUED - RET + RECOVERY"},
    {"BE", .formula = "SLOTS - FE - BAD - RET"},
    {"SLOTS", .event = "topdown-total-slots"},
    {"FE", .event = "topdown-fetch-bubbles"},
    {"ISSUED", .event = "topdown-slots-issued"},
    {"RET", .event = "topdown-slots-retired"},
    {"RECOVERY", .event = "topdown-recovery-bubbles"},
    {}};

/* With SMT the aliases give a thread half of the slots, but it has them all while its sibling is idle. */
static const struct symbol_meaning intel_before_ice_lake_with_smt[] = {
    {"SLOTS", .formula = "WIDTH / 2 * CYCLES * HALVES"},
    {"RECOVERY", .formula = "HALF_OF_RECOVERY * HALVES"},
    {"HALVES", .formula = "1 + ALONE / REFERENCE"},
    {"CYCLES", .event = "cycles"},
    {"HALF_OF_RECOVERY", .event = "topdown-recovery-bubbles"},
    {"ALONE", .event = "cpu_clk_unhalted.one_thread_active", .code = 0x023c},
    {"REFERENCE", .event = "cpu_clk_unhalted.ref_xclk", .code = 0x013c},
    {}};

static const struct model_range golden_cove_servers[] = {{0x8f, 0x8f}, {0xcf, 0xcf}, {0xad, 0xae}, {}};
static const struct model_range ice_lake_servers[] = {{0x6a, 0x6a}, {0x6c, 0x6c}, {}};

/* Alder, Raptor and Meteor Lake, Sierra Forest and Grand Ridge. */
static const struct model_range with_gracemont_or_crestmont[] = {
    {0x97, 0x97}, {0x9a, 0x9a}, {0xb7, 0xb7}, {0xba, 0xba}, {0xbe, 0xbf}, {0xaa, 0xaa}, {0xac, 0xac},
    {0xaf, 0xaf}, {0xb6, 0xb6}, {}};

/* ---- AMD ---- */

static const struct symbol_meaning zen_4[] = {
    {"SLOTS", .formula = "WIDTH * CYCLES" IF_STALLS_COUNT},
    {"BAD", .formula = "DISPATCHED - RET"},
    {"LATENCY", .formula = "WIDTH * EMPTY_CYCLES"},
    {"MISPREDICTS", .formula = "BAD * BRANCHES_MISSED / (BRANCHES_MISSED + RESTARTS)"},
    {"MEMORY", .formula = "BE * WAITING_FOR_LOAD / WAITING"},
    {"CYCLES", .event = "cycles"},
    {"FE", .event = "de_no_dispatch_per_slot.no_ops_from_frontend", .code = 0x1000001a0},
    {"BE", .event = "de_no_dispatch_per_slot.backend_stalls", .code = 0x100001ea0},
    {"DISPATCHED", .event = "de_src_op_disp.all", .code = 0x07aa},
    {"RET", .event = "ex_ret_ops", .code = 0xc1},
    {"EMPTY_CYCLES", .event = "cycles_with_no_ops_from_frontend", .code = 0x1060001a0},
    {"BRANCHES_MISSED", .event = "ex_ret_brn_misp", .code = 0xc3},
    {"RESTARTS", .event = "resyncs_or_nc_redirects", .code = 0x96},
    {"WAITING_FOR_LOAD", .event = "ex_no_retire.load_not_complete", .code = 0xa2d6},
    {"WAITING", .event = "ex_no_retire.not_complete", .code = 0x02d6},
    {"HEAVY", .event = "ex_ret_ucode_ops", .code = 0x1000000c2},
    {}};

static const struct symbol_meaning zen_5[] = {
    {"EMPTY_CYCLES", .event = "cycles_with_no_ops_from_frontend", .code = 0x1080001a0},
    {"RESTARTS", .event = "bp_redirects.resync", .code = 0x019f},
    {}};

/* The sibling's share is what is left. Counting it would take the sixth counter, which the NMI watchdog has. */
static const struct share zen_shares[] = {
    {FRONTEND, nullptr, "FE / SLOTS"},
    {SPECULATION, nullptr, "BAD / SLOTS"},
    {BACKEND, nullptr, "BE / SLOTS"},
    {RETIRING, nullptr, "RET / SLOTS"},
    {"smt-contention", nullptr, "1 - (FE + DISPATCHED + BE) / SLOTS"},
    {}};

static const struct model_range zen_4_models[] = {{0x10, 0x1f}, {0x60, 0xff}, {}};

/* ---- Arm ---- */

/* After a mispredict, some slots look stalled in the front end or the back end, and belong to bad speculation. Each
 * core has its own measure of them. */
static const struct symbol_meaning arm[] = {
    {"SLOTS", .formula = "WIDTH * CYCLES"},
    {"FE", .formula = "FRONT_STALLS - FRONT_FLUSH"},
    {"BE", .formula = "BACK_STALLS - BACK_FLUSH"},
    {"RET", .formula = "(SLOTS - FRONT_STALLS - BACK_STALLS) * RETIRED / SPECULATED"},
    {"BAD", .formula = "SLOTS - FE - BE - RET"},
    {"FRONT_FLUSH", .formula = "0"},
    {"BACK_FLUSH", .formula = "0"},
    {"FRONT_STALLS", .formula = "FRONT_COUNTED"},
    {"CYCLES", .event = "cycles"},
    {"FRONT_COUNTED", .event = "stall_slot_frontend"},
    {"BACK_STALLS", .event = "stall_slot_backend"},
    {"RETIRED", .event = "op_retired"},
    {"SPECULATED", .event = "op_spec"},
    {"MISSED", .event = "br_mis_pred"},
    {}};

static const struct symbol_meaning neoverse_v1[] = {
    {"FRONT_FLUSH", .formula = "4 * WIDTH * MISSED"},
    {}};

static const struct symbol_meaning neoverse_n2_and_v2[] = {
    {"FRONT_FLUSH", .formula = "WIDTH * MISSED"},
    {"BACK_FLUSH", .formula = "3 * WIDTH * MISSED"},
    {}};

/* Before r0p3, N2 counts one stalled slot too many in every cycle. */
static const struct symbol_meaning early_neoverse_n2[] = {
    {"FRONT_STALLS", .formula = "FRONT_COUNTED - CYCLES"},
    {"FRONT_FLUSH", .formula = "WIDTH * MISSED"},
    {"BACK_FLUSH", .formula = "3 * WIDTH * MISSED"},
    {}};

static const struct symbol_meaning neoverse_n3_and_v3[] = {
    {"FRONT_FLUSH", .formula = "WIDTH * FLUSH_CYCLES"},
    {"FLUSH_CYCLES", .event = "stall_frontend_flush", .code = 0x8162},
    {"FRONT_CYCLES", .event = "stall_frontend"},
    {"FRONT_MEMORY", .event = "stall_frontend_membound", .code = 0x8158},
    {"FRONT_CORE", .event = "stall_frontend_cpubound", .code = 0x8160},
    {"BACK_CYCLES", .event = "stall_backend"},
    {"BACK_MEMORY", .event = "stall_backend_membound", .code = 0x8164},
    {"BACK_CORE", .event = "stall_backend_cpubound", .code = 0x816a},
    {}};

/* Arm gives these as parts of the stalled cycles, which are applied to the slots here. */
static const struct share neoverse_parts[] = {
    {"fetch-memory-bound", FRONTEND, "FE / SLOTS * FRONT_MEMORY / FRONT_CYCLES"},
    {"fetch-core-bound", FRONTEND, "FE / SLOTS * FRONT_CORE / FRONT_CYCLES"},
    {"memory-bound", BACKEND, "BE / SLOTS * BACK_MEMORY / BACK_CYCLES"},
    {"core-bound", BACKEND, "BE / SLOTS * BACK_CORE / BACK_CYCLES"},
    {}};

#define ARM_PART(part) VENDOR_ARM, .models = (const struct model_range[]){{part, part}, {}}, .alias = "stall_slot_frontend"

const struct topdown_model hwt_topdown_models[] = {
    {VENDOR_INTEL, 6, golden_cove_servers, .in_guest = true, .width = 6,
     .symbols = {intel_general_counters}, .levels = {from_slots, parts_from_slots}},
    {VENDOR_INTEL, 6, ice_lake_servers, .in_guest = true, .symbols = {intel_general_counters}, .levels = {from_slots}},
    {.alias = "topdown-heavy-ops", .symbols = {intel_aliases}, .levels = {from_slots, parts_from_slots}},
    {.alias = "slots", .symbols = {intel_aliases}, .levels = {from_slots}},
    {VENDOR_INTEL, 6, with_gracemont_or_crestmont, .alias = "topdown-retiring",
     .symbols = {intel_small_core, intel_aliases}, .levels = {from_slots, intel_small_core_parts}},
    {.alias = "topdown-retiring", .symbols = {intel_aliases}, .levels = {from_slots}},
    {.alias = "topdown-recovery-bubbles", .in_alias = "any=1", .width = 4,
     .symbols = {intel_before_ice_lake_with_smt, intel_before_ice_lake}, .levels = {from_slots}},
    {.alias = "topdown-recovery-bubbles", .symbols = {intel_before_ice_lake}, .levels = {from_slots}},

    {VENDOR_AMD, 0x19, zen_4_models, .width = 6, .symbols = {zen_4}, .levels = {zen_shares, parts_from_slots}},
    {VENDOR_AMD, 0x1a, .width = 8, .symbols = {zen_5, zen_4}, .levels = {zen_shares, parts_from_slots}},

    {ARM_PART(0xd40), .width = 8, .symbols = {neoverse_v1, arm}, .levels = {from_slots}},
    {ARM_PART(0xd49), .below_revision = 0x03, .width = 5, .symbols = {early_neoverse_n2, arm}, .levels = {from_slots}},
    {ARM_PART(0xd49), .width = 5, .symbols = {neoverse_n2_and_v2, arm}, .levels = {from_slots}},
    {ARM_PART(0xd4f), .width = 8, .symbols = {neoverse_n2_and_v2, arm}, .levels = {from_slots}},
    {ARM_PART(0xd8e), .width = 5, .symbols = {neoverse_n3_and_v3, arm}, .levels = {from_slots, neoverse_parts}},
    {ARM_PART(0xd84), .width = 10, .symbols = {neoverse_n3_and_v3, arm}, .levels = {from_slots, neoverse_parts}},
    {VENDOR_ARM, .alias = "stall_slot_frontend", .symbols = {arm}, .levels = {from_slots}},
    {}};

/* clang-format on */
