/* A pipe is a ring of packets with counters that only grow. Each end gives out positions in order,
   as far as the other end has committed.

   No step waits for a work-item, and on the usual path every atomic adds to one address. So the
   lanes of a vector share each atomic, and a kernel that uses pipes is vectorized like any other. */
#pragma once
#include "opaque.h"
#include "overloads.h"

/* `ferrocl_abi::pipe::End` */
typedef struct {
    ulong asked, reserved, committed, published;
    ulong padding[12];
} End;

/* `ferrocl_abi::pipe::Header`. The packets follow it. */
typedef global struct {
    End writers, readers;
    uint packet_bytes, capacity, slot_mask;
    uint padding[29];
} *Pipe;

#define NO_POSITION ULONG_MAX
/* Far longer than another thread needs to take back a request, even if it loses its core. */
#define MOST_TRIES (1 << 24)

HELPER ulong add(global ulong *counter, ulong count) {
    return __atomic_fetch_add(counter, count, __ATOMIC_SEQ_CST);
}

/* One load serves all lanes, which an atomic one would not. The atomics around it give it its order. */
HELPER ulong peek(global ulong *counter) { return *(volatile global ulong *)counter; }

/* For a request that fits, but found larger ones in `asked` that are about to be taken back. Since a
   counter can end its loop, the vectorizer does not take that for a wait. */
static __attribute__((noinline, cold)) ulong claim_in_turn(global End *end, global End *other,
                                                           ulong lead, ulong count) {
    ulong limit = peek(&other->published) + lead;
    for (uint tries = 0; tries < MOST_TRIES; tries++) {
        ulong asked = peek(&end->asked), fitting = asked + count <= limit ? count : 0;
        bool is_same = __atomic_compare_exchange_n(&end->asked, &asked, asked + fitting, false,
                                                   __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
        ulong granted = is_same ? fitting : 0, position = add(&end->reserved, granted);
        if (granted) return position;
        if (position + count > limit) break;
        limit = peek(&other->published) + lead;
    }
    return NO_POSITION;
}

/* Returns the first of `count` positions. `end` may be `lead` positions ahead of `other`.

   A request that does not fit is taken back. Positions have a counter of their own, so that this
   leaves no gap among them. */
HELPER ulong claim(global End *end, global End *other, ulong lead, ulong count) {
    ulong asked = add(&end->asked, count), limit = peek(&other->published) + lead;
    bool is_granted = asked + count <= limit;
    ulong position = add(&end->reserved, is_granted ? count : 0);
    if (UNLIKELY(!is_granted)) {
        add(&end->asked, -count);
        return position + count <= limit ? claim_in_turn(end, other, lead, count) : NO_POSITION;
    }
    return position;
}

/* Commits come in any order, so the other end hears of them whenever no reservation is open. */
HELPER void commit(global End *end, ulong count) {
    ulong committed = add(&end->committed, count) + count;
    bool is_last = committed == peek(&end->reserved);
    __atomic_fetch_max(&end->published, is_last ? committed : 0, __ATOMIC_SEQ_CST);
}

HELPER global uchar *packet_at(Pipe ring, uint position) {
    return (global uchar *)(ring + 1) + (ulong)(position & ring->slot_mask) * ring->packet_bytes;
}

/* A reservation is its number of packets, above the slot of its first. So it is never 0, which is
   SPIR-V's null, and never has all bits set, as OpenCL C's does. */
#define NO_RESERVATION ((Reservation)ULONG_MAX)

HELPER bool is_valid(Reservation id) { return (ulong)id + 1 > 1; }
HELPER uint packets_of(Reservation id) { return is_valid(id) ? (ulong)id >> 32 : 0; }

/* `bytes` is the size of the kernel's packets, which must fit in the pipe's. */
HELPER Reservation reserve(Pipe ring, bool writes, uint count, uint bytes) {
    if (UNLIKELY(count == 0 || bytes > ring->packet_bytes)) return NO_RESERVATION;
    ulong position = writes ? claim(&ring->writers, &ring->readers, ring->capacity, count)
                            : claim(&ring->readers, &ring->writers, 0, count);
    Reservation id = (Reservation)((ulong)count << 32 | (position & ring->slot_mask));
    return position == NO_POSITION ? NO_RESERVATION : id;
}

HELPER void commit(Pipe ring, bool writes, Reservation id) {
    commit(writes ? &ring->writers : &ring->readers, packets_of(id));
}

/* Defines `__SCOPE_reserve_..._pipe` and `__SCOPE_commit_..._pipe`, as Clang calls them. */
#define RESERVATIONS(scope, reserve, commit)                                                       \
    RESERVATIONS_OF_END(scope, reserve, commit, read, false)                                       \
    RESERVATIONS_OF_END(scope, reserve, commit, write, true)
#define RESERVATIONS_OF_END(scope, reserve, commit, end, writes)                                   \
    Reservation __##scope##reserve_##end##_pipe(Pipe ring, uint count, uint bytes, uint align) {   \
        return reserve(ring, writes, count, bytes);                                                \
    }                                                                                              \
    void __##scope##commit_##end##_pipe(Pipe ring, Reservation id, uint bytes, uint align) {       \
        commit(ring, writes, id);                                                                  \
    }
