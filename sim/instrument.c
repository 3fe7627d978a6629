/* A block has one way in and several ways out. Before each way out, the instructions since the last are added
 * as one constant. Accesses and branches are written to the queue inline. The only call is at the start, and
 * is made only if the queue is full or the block's own code is not in the cache. */
#include "instrument.h"

#include "branches.h"
#include "functions.h"
#include "queue.h"

#ifdef VG_BIGENDIAN
#define BYTE_ORDER_OF_HOST Iend_BE
#else
#define BYTE_ORDER_OF_HOST Iend_LE
#endif

#if VG_WORDSIZE == 8
#define WORD Ity_I64
#define ON_WORDS(operation) operation##64
#define WORD_IS_LESS Iop_CmpLT64U
#else
#define WORD Ity_I32
#define ON_WORDS(operation) operation##32
#define WORD_IS_LESS Iop_CmpLT32U
#endif

/* A block writes its records at fixed offsets from where their end of the queue was when the block began. */
struct queue_end {
    void *variable; /* that holds its address */
    IRExpr *start;  /* its value when the block began, or nullptr until that is needed */
    Word moved;     /* how far the block has moved it, in bytes */
    Word recorded;  /* how much of that the variable includes */
};

struct block {
    IRSB *out;
    bool with_caches;
    bool with_branches;
    ULong *function_counter; /* or nullptr */
    struct queue_end accesses;
    struct queue_end branches;
    struct code_line *first_line;
    UWord line_count; /* 0 once they have been marked as used */

    ULong instructions; /* since the last way out */
    Addr address;       /* of the present instruction, or 0 before the first */
    Addr next_address;
    IRExpr *read_from; /* the address that the present instruction has read, or nullptr */
};

/* ---- Building expressions, which must be flat: each operand is a constant or a temporary ---- */

static IRExpr *constant(UWord number)
{
    return mkIRExpr_HWord(number);
}

static IRExpr *evaluate(struct block *block, IRType type, IRExpr *expression)
{
    IRTemp temporary = newIRTemp(block->out->tyenv, type);
    addStmtToIRSB(block->out, IRStmt_WrTmp(temporary, expression));
    return IRExpr_RdTmp(temporary);
}

static IRExpr *combine(struct block *block, IROp operation, IRExpr *one, IRExpr *other)
{
    return evaluate(block, WORD, IRExpr_Binop(operation, one, other));
}

static IRExpr *plus(struct block *block, IRExpr *word, Word amount)
{
    return combine(block, ON_WORDS(Iop_Add), word, constant((UWord)amount));
}

static IRExpr *load(struct block *block, IRType type, const void *variable)
{
    return evaluate(block, type, IRExpr_Load(BYTE_ORDER_OF_HOST, type, constant((UWord)variable)));
}

static void store(struct block *block, IRExpr *address, IRExpr *value)
{
    addStmtToIRSB(block->out, IRStmt_Store(BYTE_ORDER_OF_HOST, address, value));
}

/* Gives the sum. */
static IRExpr *add_to_counter(struct block *block, void *counter, ULong amount)
{
    IRExpr *addend = IRExpr_Const(IRConst_U64(amount));
    IRExpr *sum = evaluate(block, Ity_I64, IRExpr_Binop(Iop_Add64, load(block, Ity_I64, counter), addend));
    store(block, constant((UWord)counter), sum);
    return sum;
}

/* ---- The queue ---- */

static IRExpr *place_of(struct block *block, struct queue_end *end)
{
    if (!end->start)
        end->start = load(block, WORD, end->variable);
    return plus(block, end->start, end->moved);
}

static void enqueue_access(struct block *block, IRExpr *address, UWord details)
{
    store(block, place_of(block, &block->accesses), address);
    block->accesses.moved += (Word)sizeof(UWord);
    store(block, place_of(block, &block->accesses), constant(details));
    block->accesses.moved += (Word)sizeof(UWord);
}

static void enqueue_branch(struct block *block, IRExpr *record)
{
    block->branches.moved -= (Word)sizeof(UWord);
    store(block, place_of(block, &block->branches), record);
}

static void record_place_of(struct block *block, struct queue_end *end)
{
    if (end->recorded != end->moved)
        store(block, constant((UWord)end->variable), place_of(block, end));
    end->recorded = end->moved;
}

/* Each argument costs every block an instruction, so this one has three things in it: the block's first line,
 * and in its low bits the number of lines and whether the first instruction spans two. */
static void drain_and_fetch(UWord lines)
{
    UWord low_bits = lines % CODE_LINE_ALIGNMENT;
    sim_queue_drain();
    sim_simulate_fetch((struct code_line *)(lines - low_bits), low_bits / 2, low_bits % 2);
}

/* A line that is not cached makes the room that is needed endless. */
static void add_call_at_start(struct block *block)
{
    IRExpr *needed = constant(LEAST_ROOM);
    const struct code_line *line = block->first_line;
    for (UWord i = 0; i < block->line_count; i++, line = line->following)
        needed = combine(block, ON_WORDS(Iop_Or), needed, load(block, WORD, &line->absence));

    IRExpr *accesses_end = load(block, WORD, block->accesses.variable);
    IRExpr *room =
        combine(block, ON_WORDS(Iop_Sub), load(block, WORD, block->branches.variable), accesses_end);
    bool spans_lines =
        block->line_count && block->address >> LINE_BITS != (block->next_address - 1) >> LINE_BITS;
    UWord lines = (UWord)block->first_line + 2 * block->line_count + spans_lines;

    void *entry = VG_(fnptr_to_fnentry)(__extension__(void *) drain_and_fetch);
    IRDirty *call = unsafeIRDirty_0_N(0, "drain_and_fetch", entry, mkIRExprVec_1(constant(lines)));
    call->guard = evaluate(block, Ity_I1, IRExpr_Binop(WORD_IS_LESS, room, needed));
    addStmtToIRSB(block->out, IRStmt_Dirty(call));
}

/* ---- Accesses ---- */

static void add_read(struct block *block, IRExpr *address, Int size)
{
    block->read_from = address;
    enqueue_access(block, address, sim_access_details(false, size));
}

/* An instruction that changes memory in place makes one access, which counts as a read. */
static void add_write(struct block *block, IRExpr *address, Int size)
{
    if (!block->read_from || !eqIRAtom(block->read_from, address))
        enqueue_access(block, address, sim_access_details(true, size));
}

/* The record is always written. If the guard is false, the end of the queue moves back over it. */
static void add_guarded_access(struct block *block, bool is_write, IRExpr *address, Int size, IRExpr *guard)
{
    struct queue_end *end = &block->accesses;
    enqueue_access(block, address, sim_access_details(is_write, size));

    IRExpr *moved_back = plus(block, end->start, -(Word)sizeof(struct access));
    end->start = evaluate(block, WORD, IRExpr_ITE(guard, end->start, moved_back));
}

static Int size_of(const struct block *block, const IRExpr *value)
{
    return sizeofIRType(typeOfIRExpr(block->out->tyenv, value));
}

static void add_guarded_read(struct block *block, const IRLoadG *read)
{
    IRType widened = Ity_INVALID;
    IRType in_memory = Ity_INVALID;
    typeOfIRLoadGOp(read->cvt, &widened, &in_memory);
    add_guarded_access(block, false, read->addr, sizeofIRType(in_memory), read->guard);
}

/* For an instruction that Valgrind carries out in a helper function. */
static void add_access_of_helper(struct block *block, const IRDirty *helper)
{
    if (helper->mFx != Ifx_None)
        add_guarded_access(block, helper->mFx == Ifx_Write, helper->mAddr, helper->mSize, helper->guard);
}

static void add_compare_and_swap(struct block *block, const IRCAS *swap)
{
    /* Valgrind makes x86's locked instructions a read and then one of these. */
    if (!block->read_from)
        add_read(block, swap->addr, size_of(block, swap->dataLo) * (swap->dataHi ? 2 : 1));
}

static void add_exclusive_access(struct block *block, const IRStmt *statement)
{
    IRExpr *address = statement->Ist.LLSC.addr;
    const IRExpr *stored = statement->Ist.LLSC.storedata;
    if (stored)
        add_write(block, address, size_of(block, stored));
    else
        add_read(block, address, size_of(block, IRExpr_RdTmp(statement->Ist.LLSC.result)));
}

static void add_accesses_of(struct block *block, const IRStmt *statement)
{
    switch (statement->tag) {
    case Ist_WrTmp: {
        const IRExpr *value = statement->Ist.WrTmp.data;
        if (value->tag == Iex_Load)
            add_read(block, value->Iex.Load.addr, size_of(block, value));
        break;
    }
    case Ist_Store:
        add_write(block, statement->Ist.Store.addr, size_of(block, statement->Ist.Store.data));
        break;
    case Ist_LoadG:
        add_guarded_read(block, statement->Ist.LoadG.details);
        break;
    case Ist_StoreG: {
        const IRStoreG *write = statement->Ist.StoreG.details;
        add_guarded_access(block, true, write->addr, size_of(block, write->data), write->guard);
        break;
    }
    case Ist_Dirty:
        add_access_of_helper(block, statement->Ist.Dirty.details);
        break;
    case Ist_CAS:
        add_compare_and_swap(block, statement->Ist.CAS.details);
        break;
    case Ist_LLSC:
        add_exclusive_access(block, statement);
        break;
    default:
        break;
    }
}

/* ---- The ways out ---- */

static void count_instructions(struct block *block)
{
    IRExpr *total = add_to_counter(block, &sim_instructions, block->instructions);
    if (block->function_counter)
        add_to_counter(block, block->function_counter, block->instructions);
    block->instructions = 0;

    for (struct code_line *line = block->first_line; block->line_count; block->line_count--) {
        store(block, constant((UWord)&line->last_used), total);
        line = line->following;
    }
}

static void prepare_to_leave(struct block *block)
{
    if (block->instructions)
        count_instructions(block);
    record_place_of(block, &block->accesses);
    record_place_of(block, &block->branches);
}

/* The other kinds raise a signal or call on Valgrind. */
static bool is_plain_jump(IRJumpKind kind)
{
    return kind == Ijk_Boring || kind == Ijk_Call || kind == Ijk_Ret;
}

/* A branch's record is written as if the block leaves, and written again if it does not. Valgrind may have
 * turned the condition round, so that leaving goes on to the next instruction. */
static void add_side_exit(struct block *block, IRStmt *exit)
{
    if (!block->with_branches || !is_plain_jump(exit->Ist.Exit.jk)) {
        prepare_to_leave(block);
        addStmtToIRSB(block->out, exit);
        return;
    }

    bool is_inverted = eqIRAtom(IRExpr_Const(exit->Ist.Exit.dst), constant(block->next_address));
    UWord on_leaving = sim_branch_details(is_inverted ? BRANCH_NOT_TAKEN : BRANCH_TAKEN, block->address);
    UWord on_staying = sim_branch_details(is_inverted ? BRANCH_TAKEN : BRANCH_NOT_TAKEN, block->address);

    enqueue_branch(block, constant(on_leaving));
    prepare_to_leave(block);
    addStmtToIRSB(block->out, exit);
    store(block, place_of(block, &block->branches), constant(on_staying));
}

static void add_last_exit(struct block *block)
{
    IRExpr *target = block->out->next;
    IRJumpKind kind = block->out->jumpkind;
    if (block->with_branches && target->tag != Iex_Const && is_plain_jump(kind) && kind != Ijk_Ret) {
        IRExpr *shift = IRExpr_Const(IRConst_U8(BRANCH_TARGET_SHIFT));
        IRExpr *shifted = combine(block, ON_WORDS(Iop_Shl), target, shift);
        enqueue_branch(block,
                       plus(block, shifted, (Word)sim_branch_details(BRANCH_INDIRECT, block->address)));
    }
    prepare_to_leave(block);
}

/* ---- A whole block ---- */

/* A block ends at any jump or call, so its code is in one piece and in one function. */
static void begin_block(struct block *block, Addr end)
{
    if (sim_run->wants_functions)
        block->function_counter = sim_counter_of_function(block->address);

    if (block->with_caches) {
        Addr last_byte = (end > block->next_address ? end : block->next_address) - 1;
        block->first_line = sim_code_lines(block->address, last_byte);
        block->line_count = (last_byte >> LINE_BITS) - block->first_line->number + 1;
        tl_assert(2 * block->line_count < CODE_LINE_ALIGNMENT);
    }
    if (block->with_caches || block->with_branches)
        add_call_at_start(block);
}

static void begin_instruction(struct block *block, const IRStmt *mark, const VexGuestExtents *extents)
{
    bool is_first = block->address == 0;
    block->address = mark->Ist.IMark.addr;
    block->read_from = nullptr;
    block->instructions++;

    /* An instruction that Valgrind cannot decode has no length. */
    block->next_address = block->address + (mark->Ist.IMark.len ? mark->Ist.IMark.len : 1);
    if (is_first)
        begin_block(block, block->address + extents->len[0]);
}

IRSB *sim_instrument(VgCallbackClosure *, IRSB *original, const VexGuestLayout *,
                     const VexGuestExtents *extents, const VexArchInfo *, [[maybe_unused]] IRType guest_word,
                     [[maybe_unused]] IRType host_word)
{
    struct block block = {.out = deepCopyIRSBExceptStmts(original),
                          .with_caches = sim_run->counted_costs & CACHE_COSTS,
                          .with_branches = sim_run->counted_costs & BRANCH_COSTS,
                          .accesses.variable = &sim_accesses_end,
                          .branches.variable = &sim_branches_start};

    for (Int i = 0; i < original->stmts_used; i++) {
        IRStmt *statement = original->stmts[i];
        if (statement->tag == Ist_IMark)
            begin_instruction(&block, statement, extents);

        /* What comes before the first instruction is Valgrind's own. */
        bool is_programs = block.address != 0;
        if (is_programs && statement->tag == Ist_Exit) {
            add_side_exit(&block, statement);
            continue;
        }

        addStmtToIRSB(block.out, statement);
        if (is_programs && block.with_caches)
            add_accesses_of(&block, statement);
    }

    add_last_exit(&block);
    tl_assert(block.accesses.moved - block.branches.moved <= LEAST_ROOM);
    return block.out;
}
