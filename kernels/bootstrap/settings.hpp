#pragma once

// The choices that a blind rotation kernel leaves open once the shape is known: how it divides its
// work among threads and thread blocks. They decide how fast a bootstrap is and how an FFT
// rounds, and not what its outputs decrypt to. The planner picks them, `fhegpu tune` times them,
// and variant.hpp writes them as text.

#include "kernels/core/portable.hpp"

namespace fhegpu::kernels::bootstrap {

/// The fixed-shape kernel reads all of these, and fixed_shape/config.hpp defines their terms. The
/// latency kernel reads only `cluster_blocks`, the resident kernel only `reads_bundles`, and the
/// throughput kernels what throughput/plan.hpp says.
struct Settings {
  /// The thread blocks of a cluster, or 1 for none. Each block has an equal share of the columns of
  /// every polynomial, and of the cells of every spectrum.
  u32 cluster_blocks = 1;
  /// 1 if another kernel writes a multi-bit batch's keybundles first, and this one reads them in
  /// place of the key. At a small batch, the whole GPU forms them sooner than the few blocks that
  /// rotate would.
  u32 reads_bundles = 0;
  /// The ciphertexts that a thread block, or a cluster, rotates. They share each load of the key.
  u32 ciphertexts = 1;
  /// The blocks that are to run at once on a multiprocessor. As a launch bound, this limits the
  /// registers of a thread.
  u32 blocks_per_multiprocessor = 1;
  /// The points in a column. A larger radix gives a polynomial fewer threads, each with more of the
  /// accumulator in its registers, and the transform fewer passes through shared memory.
  u32 column_radix = 0;
  /// The neighbouring cells that a thread multiplies at a time. Above 1, the thread also does the
  /// transform's last log2(product_radix) stages on them, and the inverse's first.
  u32 product_radix = 1;
  /// The ciphertexts that one thread multiplies by each key value that it loads. It must divide
  /// `ciphertexts`.
  u32 thread_ciphertexts = 1;
  /// The rows of a GGSW that a thread works through at a time, or 0 for all of them. A multi-bit
  /// step holds the keybundle's values for that many rows in registers.
  u32 slice_rows = 0;
  /// The 16-byte loads of the key that each thread keeps in flight during the product.
  u32 key_prefetch_depth = 0;
  /// A lower bound on the threads of a block. Threads beyond those with a column help only with the
  /// product.
  u32 least_threads = 0;
  /// If not 0, the block has this many further threads, the product warps, and only they do the
  /// product. They shorten a step where a block has one ciphertext, since they wait for the key
  /// while the other threads transform.
  u32 product_threads = 0;
  /// 1 if an FFT rounds in the one way that depends on none of the settings above, which takes more
  /// instructions (fft/reproducible_butterflies.hpp). An NTT never rounds, and has 0. A classic
  /// throughput kernel with this setting rounds as the latency kernel does.
  u32 reproducible = 0;

  bool operator==(const Settings&) const = default;
};

}  // namespace fhegpu::kernels::bootstrap
