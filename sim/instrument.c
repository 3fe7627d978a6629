/* A block has one way in and several ways out. Before each way out, the instructions since the last are added
 * as one constant. Accesses and branches are written to their queues inline, and the only call is the one at
 * the start of a block that drains a full queue. */
#include "instrument.h"

#include "branches.h"
#include "caches.h"
#include "functions.h"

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

/* A block writes its records at fixed offsets from where the queue ended when the block began. */
struct queue {
    void *next;     /* the variable that holds the end of the queue */
    IRExpr *start;  /* its value when the block began, or NULL until that is needed */
    UWord length;   /* of what the block has written, in bytes */
    UWord recorded; /* how much of that the variable includes */
};

struct block {
    IRSB *out;
    bool with_caches;
    bool with_branches;
    ULong *function_counter; /* or NULL */
    struct queue accesses;
    struct queue branches;

    ULong instructions; /* since the last way out */
    Addr address;       /* of the present instruction, or 0 before the first */
    Addr next_address;
    Addr fetched_line; /* the last since the last way out, or 0 */
    IRExpr *read_from; /* the address that the present instruction has read, or NULL */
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

static IRExpr *plus(struct block *block, IRExpr *word, UWord amount)
{
    return evaluate(block, WORD, IRExpr_Binop(ON_WORDS(Iop_Add), word, constant(amount)));
}

static IRExpr *load(struct block *block, IRType type, const void *variable)
{
    return evaluate(block, type, IRExpr_Load(BYTE_ORDER_OF_HOST, type, constant((UWord)variable)));
}

static void store(struct block *block, IRExpr *address, IRExpr *value)
{
    addStmtToIRSB(block->out, IRStmt_Store(BYTE_ORDER_OF_HOST, address, value));
}

static void add_to_counter(struct block *block, void *counter, ULong amount)
{
    IRExpr *sum = IRExpr_Binop(Iop_Add64, load(block, Ity_I64, counter), IRExpr_Const(IRConst_U64(amount)));
    store(block, constant((UWord)counter), evaluate(block, Ity_I64, sum));
}

/* ---- The queues ---- */

/* Gives the address that the word went to. */
static IRExpr *enqueue(struct block *block, struct queue *queue, IRExpr *word)
{
    if (!queue->start)
        queue->start = load(block, WORD, queue->next);

    IRExpr *address = plus(block, queue->start, queue->length);
    store(block, address, word);
    queue->length += sizeof(UWord);
    return address;
}

static void record_end_of(struct block *block, struct queue *queue)
{
    if (queue->recorded == queue->length)
        return;

    store(block, constant((UWord)queue->next), plus(block, queue->start, queue->length));
    queue->recorded = queue->length;
}

static void drain_both_queues(void)
{
    sim_caches_drain();
    sim_branches_drain();
}

/* A fetch comes before each branch. So with caches, the queue of accesses is always the longer one. */
static void drain_if_full(struct block *block)
{
    _Static_assert((int)MOST_BRANCHES >= (int)MOST_ACCESSES, "one check serves both queues");
    const void *next = block->branches.next;
    UWord limit = (UWord)&sim_branches[BRANCHES_TO_DRAIN];
    if (block->with_caches) {
        next = block->accesses.next;
        limit = (UWord)&sim_accesses[ACCESSES_TO_DRAIN];
    }

    void *entry = VG_(fnptr_to_fnentry)(__extension__(void *) drain_both_queues);
    IRDirty *call = unsafeIRDirty_0_N(0, "drain_both_queues", entry, mkIRExprVec_0());
    call->guard =
        evaluate(block, Ity_I1, IRExpr_Binop(WORD_IS_LESS, constant(limit), load(block, WORD, next)));
    addStmtToIRSB(block->out, IRStmt_Dirty(call));
}

/* ---- Accesses ---- */

static void add_access(struct block *block, enum access_kind kind, IRExpr *address, Int size)
{
    /* An instruction that changes memory in place makes one access, which counts as a read. */
    if (kind == ACCESS_WRITE && block->read_from && eqIRAtom(block->read_from, address))
        return;
    if (kind == ACCESS_READ)
        block->read_from = address;

    enqueue(block, &block->accesses, address);
    enqueue(block, &block->accesses, constant(sim_access_details(kind, (UInt)size)));
}

/* If the guard is false, the instruction's last byte is fetched again instead, which changes nothing. */
static void add_guarded_access(struct block *block, enum access_kind kind, IRExpr *address, Int size,
                               IRExpr *guard)
{
    IRExpr *details = constant(sim_access_details(kind, (UInt)size));
    IRExpr *fetch = constant(sim_access_details(ACCESS_FETCH, 1));
    IRExpr *last_byte = constant(block->next_address - 1);

    enqueue(block, &block->accesses, evaluate(block, WORD, IRExpr_ITE(guard, address, last_byte)));
    enqueue(block, &block->accesses, evaluate(block, WORD, IRExpr_ITE(guard, details, fetch)));
}

/* Fetching the line that was fetched last is a hit and changes nothing, so it is left out. */
static void add_fetch(struct block *block)
{
    Addr first_byte = block->address;
    Addr last_byte = block->next_address - 1;
    if (last_byte >> LINE_BITS == block->fetched_line)
        return;

    if (first_byte >> LINE_BITS == block->fetched_line)
        first_byte = last_byte;
    add_access(block, ACCESS_FETCH, constant(first_byte), (Int)(last_byte - first_byte + 1));
    block->fetched_line = last_byte >> LINE_BITS;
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
    add_guarded_access(block, ACCESS_READ, read->addr, sizeofIRType(in_memory), read->guard);
}

/* For an instruction that Valgrind carries out in a helper function. */
static void add_access_of_helper(struct block *block, const IRDirty *helper)
{
    if (helper->mFx == Ifx_None)
        return;

    enum access_kind kind = helper->mFx == Ifx_Write ? ACCESS_WRITE : ACCESS_READ;
    add_guarded_access(block, kind, helper->mAddr, helper->mSize, helper->guard);
}

static void add_compare_and_swap(struct block *block, const IRCAS *swap)
{
    Int size = size_of(block, swap->dataLo) * (swap->dataHi ? 2 : 1);
    add_access(block, block->read_from ? ACCESS_WRITE : ACCESS_READ, swap->addr, size);
}

static void add_exclusive_access(struct block *block, const IRStmt *statement)
{
    IRExpr *address = statement->Ist.LLSC.addr;
    const IRExpr *stored = statement->Ist.LLSC.storedata;
    if (stored)
        add_access(block, ACCESS_WRITE, address, size_of(block, stored));
    else
        add_access(block, ACCESS_READ, address, size_of(block, IRExpr_RdTmp(statement->Ist.LLSC.result)));
}

static void add_accesses_of(struct block *block, const IRStmt *statement)
{
    switch (statement->tag) {
    case Ist_IMark:
        add_fetch(block);
        break;
    case Ist_WrTmp: {
        const IRExpr *value = statement->Ist.WrTmp.data;
        if (value->tag == Iex_Load)
            add_access(block, ACCESS_READ, value->Iex.Load.addr, size_of(block, value));
        break;
    }
    case Ist_Store:
        add_access(block, ACCESS_WRITE, statement->Ist.Store.addr, size_of(block, statement->Ist.Store.data));
        break;
    case Ist_LoadG:
        add_guarded_read(block, statement->Ist.LoadG.details);
        break;
    case Ist_StoreG: {
        const IRStoreG *write = statement->Ist.StoreG.details;
        add_guarded_access(block, ACCESS_WRITE, write->addr, size_of(block, write->data), write->guard);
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

static void prepare_to_leave(struct block *block)
{
    if (block->instructions) {
        add_to_counter(block, &sim_recent.costs[COST_INSTRUCTIONS], block->instructions);
        if (block->function_counter)
            add_to_counter(block, block->function_counter, block->instructions);
    }
    record_end_of(block, &block->accesses);
    record_end_of(block, &block->branches);

    block->instructions = 0;
    block->fetched_line = 0;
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

    IRExpr *record = enqueue(block, &block->branches, constant(on_leaving));
    prepare_to_leave(block);
    addStmtToIRSB(block->out, exit);
    store(block, record, constant(on_staying));
}

static void add_last_exit(struct block *block)
{
    IRExpr *target = block->out->next;
    IRJumpKind kind = block->out->jumpkind;
    if (block->with_branches && target->tag != Iex_Const && is_plain_jump(kind) && kind != Ijk_Ret) {
        IRExpr *shift = IRExpr_Const(IRConst_U8(BRANCH_TARGET_SHIFT));
        IRExpr *shifted = evaluate(block, WORD, IRExpr_Binop(ON_WORDS(Iop_Shl), target, shift));
        enqueue(block, &block->branches,
                plus(block, shifted, sim_branch_details(BRANCH_INDIRECT, block->address)));
    }
    prepare_to_leave(block);
}

/* ---- A whole block ---- */

static void begin_instruction(struct block *block, const IRStmt *mark)
{
    bool is_first = block->address == 0;
    block->address = mark->Ist.IMark.addr;
    block->read_from = NULL;
    block->instructions++;

    /* An instruction that Valgrind cannot decode has no length. */
    block->next_address = block->address + (mark->Ist.IMark.len ? mark->Ist.IMark.len : 1);

    /* A block ends at any jump or call, so all of it is in one function. */
    if (is_first && sim_run->wants_functions)
        block->function_counter = sim_counter_of_function(block->address);
    if (is_first && (block->with_caches || block->with_branches))
        drain_if_full(block);
}

IRSB *sim_instrument(VgCallbackClosure *closure, IRSB *original, const VexGuestLayout *layout,
                     const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                     IRType host_word)
{
    (void)closure, (void)layout, (void)extents, (void)host, (void)guest_word, (void)host_word;
    struct block block = {.out = deepCopyIRSBExceptStmts(original),
                          .with_caches = sim_run->counted_costs & CACHE_COSTS,
                          .with_branches = sim_run->counted_costs & BRANCH_COSTS,
                          .accesses.next = &sim_next_access,
                          .branches.next = &sim_next_branch};

    for (Int i = 0; i < original->stmts_used; i++) {
        IRStmt *statement = original->stmts[i];
        if (statement->tag == Ist_IMark)
            begin_instruction(&block, statement);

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
    tl_assert(block.accesses.length <= (MOST_ACCESSES - ACCESSES_TO_DRAIN) * sizeof(struct access));
    return block.out;
}
