/* The pipe functions of one work-item, under the names that Clang calls them by. The last two
   parameters are the size and the alignment of the kernel's packets. */
#include "ring.h"

RESERVATIONS(, reserve, commit)

BUILTIN bool is_valid_reserve_id(Reservation id) { return is_valid(id); }

int __read_pipe_4(Pipe ring, Reservation id, uint index, void *packet, uint bytes, uint align) {
    if (UNLIKELY(index >= packets_of(id))) return -1;
    __builtin_memcpy(packet, packet_at(ring, (uint)(ulong)id + index), bytes);
    return 0;
}

int __write_pipe_4(Pipe ring, Reservation id, uint index, void *packet, uint bytes, uint align) {
    if (UNLIKELY(index >= packets_of(id))) return -1;
    __builtin_memcpy(packet_at(ring, (uint)(ulong)id + index), packet, bytes);
    return 0;
}

int __read_pipe_2(Pipe ring, void *packet, uint bytes, uint align) {
    if (UNLIKELY(bytes > ring->packet_bytes)) return -1;
    ulong position = claim(&ring->readers, &ring->writers, 0, 1);
    if (position == NO_POSITION) return -1;
    __builtin_memcpy(packet, packet_at(ring, position), bytes);
    commit(&ring->readers, 1);
    return 0;
}

int __write_pipe_2(Pipe ring, void *packet, uint bytes, uint align) {
    if (UNLIKELY(bytes > ring->packet_bytes)) return -1;
    ulong position = claim(&ring->writers, &ring->readers, ring->capacity, 1);
    if (position == NO_POSITION) return -1;
    __builtin_memcpy(packet_at(ring, position), packet, bytes);
    commit(&ring->writers, 1);
    return 0;
}

/* The packets that are committed, less those that have been read. */
HELPER uint packets_in(Pipe ring) {
    long read = peek(&ring->readers.committed), count = peek(&ring->writers.committed) - read;
    /* Both ends may move between the two loads. */
    return count < 0 ? 0 : LESSER(count, (long)ring->capacity);
}

uint __get_pipe_num_packets_ro(Pipe ring, uint bytes, uint align) { return packets_in(ring); }
uint __get_pipe_num_packets_wo(Pipe ring, uint bytes, uint align) { return packets_in(ring); }
uint __get_pipe_max_packets_ro(Pipe ring, uint bytes, uint align) { return ring->capacity; }
uint __get_pipe_max_packets_wo(Pipe ring, uint bytes, uint align) { return ring->capacity; }
