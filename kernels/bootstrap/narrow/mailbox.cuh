#pragma once

#include <cstring>

#include "kernels/core/warp.cuh"
#include "kernels/ptx/cluster.cuh"
#include "kernels/ptx/transaction_barrier.cuh"

namespace fhegpu::kernels {

/// Where each of a block's first `Threads` threads gets a message, once a round, from its twin in
/// the other block of a cluster. Rounds use two buffers in turn, so a sender that is a round ahead
/// overwrites nothing. Each warp waits only for its own twin.
template <class Message, u32 Threads>
class Mailbox {
 public:
  /// One thread calls this; a cluster barrier must follow.
  FHEGPU_DEVICE void initialize() {
    for (auto& barriers : arrived_) {
      for (ptx::TransactionBarrier& barrier : barriers) barrier.initialize(1);
    }
    ptx::publish_barriers();
  }

  FHEGPU_DEVICE void send(const Message& message, u32 round, u32 rank) {
    uint4 parts[kParts];
    memcpy(parts, &message, sizeof(parts));
    const u32 target = ptx::address_in_block(&parts_[round % 2][0][threadIdx.x], rank);
    const u32 arrived = ptx::address_in_block(&barrier(round), rank);
    FHEGPU_UNROLL
    for (u32 i = 0; i < kParts; ++i) {
      ptx::send(target + i * sizeof(parts_[0][0]), parts[i], arrived);
    }
    // This arrival also tells the twin that the last round's buffer has been read.
    if (lane() == 0) ptx::arrive_in_block_expecting(arrived, kWarpSize * sizeof(Message));
  }

  FHEGPU_DEVICE Message receive(u32 round) {
    barrier(round).await_cluster(round / 2);
    uint4 parts[kParts];
    FHEGPU_UNROLL
    for (u32 i = 0; i < kParts; ++i) parts[i] = parts_[round % 2][i][threadIdx.x];
    Message message;
    memcpy(&message, parts, sizeof(parts));
    return message;
  }

  /// Lets the next send() free the buffer that was just read. A barrier must come between receive()
  /// and this, whose fence then has no access left to wait for.
  FHEGPU_DEVICE static void release() { ptx::release_own_shared(); }

 private:
  static constexpr u32 kParts = sizeof(Message) / sizeof(uint4);

  FHEGPU_DEVICE ptx::TransactionBarrier& barrier(u32 round) {
    return arrived_[round % 2][threadIdx.x / kWarpSize];
  }

  uint4 parts_[2][kParts][Threads];
  ptx::TransactionBarrier arrived_[2][Threads / kWarpSize];
};

}  // namespace fhegpu::kernels
