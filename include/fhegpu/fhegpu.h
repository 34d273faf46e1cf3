/* libfhegpu: TFHE's keyswitch, bootstrap and related operations, on a GPU or on the host's threads.
 * docs/guide/library.md is the guide. fhegpu.hpp is the same interface for C++.
 *
 *     1. Create a context.
 *     2. Create each key, and import its words.
 *     3. Make a plan for an operation and a batch size, and ask for its scratch.
 *     4. Run the plan any number of times, on your own arrays and stream.
 *
 * Arrays have the layouts that plugin.h lists, which are those of TFHE-rs. Their words have 64
 * bits, or 32 for a set on that torus.
 *
 * Errors. A function that can fail returns a status. Its message names the argument and the cause,
 * is never null, and lasts until this thread's next call. A call that is refused has changed
 * nothing, except that one which creates an object stores null for it. No function aborts, prints
 * or throws, and none depends on the floating-point rounding mode or changes it.
 *
 * Not checked, since the host cannot see it:
 * - what an array holds: the values of an index array in GPU memory, that a key's words are a key,
 *   that ciphertexts are under it, and that their messages and noise are within the set's limits;
 * - whether the inputs of a bootstrap have been through fhegpu_reduce_drift(), if its key carries
 *   no drift key;
 * - the type of the words behind a pointer, which fhegpu.hpp does check, and that all of an array's
 *   bytes are yours;
 * - a failure of the GPU after a run was queued, which a later call reports.
 *
 * Threads. Any number may share a context, a plan and a key that has all its words. Runs that may
 * overlap in time need scratch and outputs of their own. One thread at a time may change a key,
 * and none may use an object while it is destroyed. Every call leaves the thread's current
 * CUDA device as it was. That is device 0 until you choose another, so call cudaSetDevice() first
 * on each thread if device 0 must stay unused.
 *
 * Later versions only add functions, enumerators, and members at the end of a struct that starts
 * with `struct_size`. Set that to the struct's sizeof, and start the rest from zeros. */

#ifndef FHEGPU_FHEGPU_H
#define FHEGPU_FHEGPU_H

/* It defines fhegpu_status, so a plugin can return the library's status as its own. */
#include "plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* The library's version, such as "0.2.0". */
const char* fhegpu_version(void);

/* ---- Contexts and their memory ---- */

typedef struct fhegpu_context fhegpu_context;

/* `device` counts as in CUDA. Without a driver or a usable GPU this is FHEGPU_UNSUPPORTED. */
fhegpu_status fhegpu_context_create_gpu(int device, fhegpu_context** context);
/* Creates a GPU context whose plans use only what another architecture has: 80 for sm_80, and so
 * on. They run on `device`, which is FHEGPU_UNSUPPORTED if it lacks any of that. */
fhegpu_status fhegpu_context_create_gpu_planning_for(int device, int compute_capability,
                                                     fhegpu_context** context);
/* Works alike for a card's name, such as "l4", which also brings that card's multiprocessors and
 * rates. An architecture may be named too, as in "sm_80". */
fhegpu_status fhegpu_context_create_gpu_planning_for_card(int device, const char* card,
                                                          fhegpu_context** context);
/* 0 threads means one for each processor that the process may use, or OMP_NUM_THREADS if that is
 * set. Operations on the host have finished when they return. They run on fewer threads if the
 * system refuses more, and also work in the child of a fork(). */
fhegpu_status fhegpu_context_create_host(uint32_t threads, fhegpu_context** context);
/* Its keys and plans stay valid, but free its memory first. Like every function that destroys or
 * frees, it accepts null. */
void fhegpu_context_destroy(fhegpu_context* context);

/* The names of the context's bootstrap variants, from index 0 on; null past the last. Only two are
 * sure to keep their names: "exact" gives TFHE's result without any FFT error, and a GPU's
 * "integer" uses no floating point. */
const char* fhegpu_variant_name(const fhegpu_context* context, size_t index);

/* These four spare a program the CUDA headers. Memory from cudaMalloc, or on the host from malloc,
 * serves as well. A `stream` is a cudaStream_t, where null is the legacy default stream; a host
 * context ignores it. */
fhegpu_status fhegpu_allocate(const fhegpu_context* context, size_t bytes, void** memory);
void fhegpu_free(const fhegpu_context* context, void* memory);
/* Copies in either direction behind the stream's earlier work, and waits for the copy. */
fhegpu_status fhegpu_copy(const fhegpu_context* context, void* target, const void* source,
                          size_t bytes, void* stream);
fhegpu_status fhegpu_synchronize(const fhegpu_context* context, void* stream);

/* ---- Parameters ---- */

/* The bootstrap from the packing key to the large key. */
typedef struct fhegpu_decompression {
  uint32_t base_log;
  uint32_t levels;
  uint32_t grouping_factor; /* 0 or 1 for the classic bootstrap. */
} fhegpu_decompression;

/* The bootstrap from the small key to the 128-bit torus. */
typedef struct fhegpu_squashing {
  uint32_t glwe_dimension;
  uint32_t polynomial_size;
  uint32_t base_log;
  uint32_t levels;
  uint32_t grouping_factor;
  uint32_t centered_modulus_switch;
} fhegpu_squashing;

/* There is no need to type a set: take a built-in one from fhegpu_builtin_set(), or paste the
 * initializer that `fhegpu params FILE` prints for yours. A key or a plan asks only for the members
 * that it reads. */
typedef struct fhegpu_parameter_set {
  size_t struct_size;
  uint32_t lwe_dimension;   /* n, up to 16384. */
  uint32_t glwe_dimension;  /* k, up to 8. */
  uint32_t polynomial_size; /* N, a power of two from 256 to 65536. */
  uint32_t pbs_base_log;
  uint32_t pbs_levels;
  uint32_t keyswitch_base_log;
  uint32_t keyswitch_levels;
  uint32_t message_modulus;
  uint32_t carry_modulus;

  /* In the rest, zero is a value like any other, and describes another set than yours unless yours
   * has it. The library cannot tell, since a set's noise is not among its members. */

  /* 0 or 1 for the classic bootstrap, and 2 to 4 for a multi-bit one. */
  uint32_t grouping_factor;
  /* 1 for TFHE-rs's CenteredMeanNoiseReduction, and 0 for plain rounding, which is noisier: 2_2
   * would fail with a probability of 2^-73 in place of 2^-130. */
  uint32_t centered_modulus_switch;
  /* Up to 32 for a KeySwitch32 set. With 0, small LWEs are on the same torus as large ones. */
  uint32_t small_modulus_bits;
  /* 1 if ciphertexts are under the small key between operations, and 0 if under the large one. */
  uint32_t small_key_choice;
  /* As a fraction of the torus; TUniform(b) has 2^(b - 64) / sqrt(3). It tells the library how much
   * FFT error would go unnoticed, so zero can only make it choose a more precise variant. */
  double glwe_noise_deviation;
  /* 0 or 8 for the 64-bit torus. 4 for the 32-bit one, which has no keybundles and no encrypted
   * random integers. A boolean set has it, with a message_modulus and a carry_modulus of 2. */
  size_t word_bytes;

  /* The set's companions. One that is all zeros is absent: without `drift` the bootstraps do not
   * apply that technique, and without one of the others its keys and plans are refused. */
  fhegpu_drift drift;
  fhegpu_packing packing;
  fhegpu_decompression decompression;
  fhegpu_squashing squashing;
  fhegpu_packing squashed_packing;

  /* The largest sum of the magnitudes of the coefficients with which outputs of bootstraps may be
   * added up before the next one. Circuits stay within it, and it tells the library how much an
   * FFT's error will grow. Zero is (message_modulus * carry_modulus - 1) / (message_modulus - 1),
   * as in TFHE-rs's sets. A set that was made for a lower level fails often at that one. */
  uint64_t max_noise_level;
  /* The drift technique before a squash, which has a key of its own. */
  fhegpu_drift squashing_drift;
} fhegpu_parameter_set;

/* The names of the built-in sets, such as "2_2", from index 0 on; null past the last. */
const char* fhegpu_builtin_set_name(size_t index);
/* Fills in the whole set, companions included. Set its `struct_size` first. */
fhegpu_status fhegpu_builtin_set(const char* name, fhegpu_parameter_set* set);

/* Writes the GLWE with which a bootstrap turns message m into values[m]. There is a value for each
 * m below p = message_modulus * carry_modulus, and each is below 2p. Both arrays are host memory,
 * and `table` holds (k + 1) * N words. */
fhegpu_status fhegpu_lookup_table(const fhegpu_parameter_set* set, const uint64_t* values,
                                  size_t value_count, void* table, size_t table_bytes);

/* Writes the GLWE of a boolean gate, whose body is 1/8 of the torus everywhere. A bootstrap with it
 * gives 1/8 (true) for a phase between 0 and 1/2, and -1/8 (false) for any other. No table of
 * fhegpu_lookup_table() does that. docs/reference/arithmetic.md has each gate's sum. */
fhegpu_status fhegpu_gate_table(const fhegpu_parameter_set* set, void* table, size_t table_bytes);

/* ---- Keys ---- */

typedef struct fhegpu_key fhegpu_key;

typedef enum fhegpu_key_kind {
  /* [large key bit][level, least significant first][small LWE] */
  FHEGPU_KEYSWITCH_KEY = 1,
  /* [small key bit][GGSW], or [group][term 0 .. 2^g - 1][GGSW]. The library transforms it. */
  FHEGPU_BOOTSTRAP_KEY = 2,
  /* A bootstrap key's words, kept as coefficients for fhegpu_keybundle(). */
  FHEGPU_KEYBUNDLE_KEY = 3,
  /* [zero][small LWE] */
  FHEGPU_DRIFT_KEY = 4,
  /* [large key bit][level, least significant first][GLWE] */
  FHEGPU_PACKING_KEY = 5,
  /* A bootstrap key that has the packing key's bits in place of the small key's. */
  FHEGPU_DECOMPRESSION_KEY = 6,
  /* A bootstrap key, and a packing key from its outputs' key, both in 128-bit words. */
  FHEGPU_SQUASHING_KEY = 7,
  FHEGPU_SQUASHED_PACKING_KEY = 8,
  /* [zero][small LWE], for the set's `squashing_drift`. */
  FHEGPU_SQUASHING_DRIFT_KEY = 9
} fhegpu_key_kind;

/* TFHE-rs's CompressionSeed. The masks are the bytes of AES-128(key, counter), AES-128(key,
 * counter + 1) and so on, from `first_byte` on. Both arrays are little-endian numbers. */
typedef struct fhegpu_mask_seed {
  uint8_t key[16];
  uint8_t counter[16];
  uint32_t first_byte; /* Below 16. */
} fhegpu_mask_seed;

typedef struct fhegpu_key_options {
  size_t struct_size;
  /* If set, only the body of each LWE or GLWE is imported, and the masks are drawn from this. */
  const fhegpu_mask_seed* seed;
  /* The variant of the plans that a bootstrap key is for. Null serves all that leave it null. */
  const char* variant;
  /* The size of an imported word. Zero is TFHE-rs's: 4 on the 32-bit torus and for the small LWEs
   * of a KeySwitch32 set, and else 8, of which a 128-bit word takes two. Words of 4 bytes may also
   * come in the top halves of 8-byte ones. */
  size_t word_bytes;
} fhegpu_key_options;

/* Allocates a key that has no words yet. `options` may be null. */
fhegpu_status fhegpu_key_create(const fhegpu_context* context, const fhegpu_parameter_set* set,
                                fhegpu_key_kind kind, const fhegpu_key_options* options,
                                fhegpu_key** key);
/* Imports the next bytes of the key. A piece may have any size, and may be freed on return. It is
 * host memory, or memory of the context's GPU that no stream is still writing. */
fhegpu_status fhegpu_key_import(fhegpu_key* key, const void* piece, size_t bytes);
/* For a set with the drift technique: makes a bootstrap key carry its complete FHEGPU_DRIFT_KEY, or
 * a squashing key its FHEGPU_SQUASHING_DRIFT_KEY, as TFHE-rs's keys do. Every operation that
 * bootstraps with that key then applies the technique, and refuses the key if its plan's set has
 * none. The two keys share the memory, so `drift_key` may be destroyed. */
fhegpu_status fhegpu_key_set_drift_key(fhegpu_key* key, const fhegpu_key* drift_key);
/* The bytes still to import. At zero the key is ready for any stream. */
size_t fhegpu_key_missing_bytes(const fhegpu_key* key);
/* What the key takes of its context's memory. An import needs some more while it lasts. */
size_t fhegpu_key_memory_bytes(const fhegpu_key* key);
/* The work that was queued with it must have finished. */
void fhegpu_key_destroy(fhegpu_key* key);

/* ---- Plans ---- */

/* The kernels and launch shapes for one operation on `count` items, up to 2^30. A plan holds no
 * device memory but a circuit's tables, and runs with any keys of its set. It keeps its scratch to
 * what the GPU's free memory allows when it is made, so make it after the keys and the arrays. The
 * first plan for a shape that is not built in compiles a kernel, which takes a few seconds. */
typedef struct fhegpu_plan fhegpu_plan;

/* A null pointer to these means all zeros. */
typedef struct fhegpu_plan_options {
  size_t struct_size;
  /* The bootstrap's variant; an operation without a bootstrap only checks the name. Null picks the
   * fastest whose own error keeps the set's failure probability. */
  const char* variant;
  /* If 1, the plan is reproducible (see fhegpu_plan_is_reproducible()), or else FHEGPU_UNSUPPORTED.
   * On a GPU that may take a slower kernel, which NVRTC compiles. The keys stay the same. */
  uint32_t reproducible;
  /* How many runs of this size you keep going at once, each on a stream of its own; up to 1024.
   * With 0 or 1, the plan makes one run as short as it can. With more, it makes the most of one
   * run's share of the GPU and of about 1 GB of scratch: a run takes longer, and all of them
   * together less. Any number may in fact run. A host context ignores this. */
  uint32_t streams;
  /* If not 0, the plan needs at most this much scratch, or else is FHEGPU_OUT_OF_MEMORY. It may be
   * slower for that. The plans of fhegpu_plan_for_count() keep to it too. */
  size_t scratch_limit;
  /* 8 if the `indices` of the plan's runs point to uint64_t values, as TFHE-rs's do. The values are
   * still below 2^32. With 0 or 4 they point to uint32_t values. */
  uint32_t index_bytes;
  /* For a many-LUT: function f is read from coefficient f * function_stride of the rotated table,
   * which is TFHE-rs's `lut_stride`. Zero gives the layout of fhegpu_plan_many_lut(). */
  uint32_t function_stride;
} fhegpu_plan_options;

/* Gives the plan for any `count` up to that of `plan`, with its operation, set and options. It is
 * the plan that the operation's own function would make for that count. The first call for a count
 * plans it; later ones only look it up. The result belongs to `plan`, so do not destroy it. It may
 * need more scratch than `plan`: to use one scratch for all counts, give its size as
 * options.scratch_limit. The plans of a builder's circuit, of plain random numbers and of a bit
 * reversal are FHEGPU_UNSUPPORTED. */
fhegpu_status fhegpu_plan_for_count(const fhegpu_plan* plan, size_t count,
                                    const fhegpu_plan** fitted);

size_t fhegpu_plan_scratch_bytes(const fhegpu_plan* plan);
/* The name of its main kernel. It lasts as long as the plan. */
const char* fhegpu_plan_variant(const fhegpu_plan* plan);
/* That name with the kernel's settings, as in "latency:cluster_blocks=2". A bootstrap's text also
 * serves as options.variant, to get just that kernel again from this version of the library. */
const char* fhegpu_plan_configuration(const fhegpu_plan* plan);
/* Why the plan is slower than it could be, such as that NVRTC is missing; usually empty. */
const char* fhegpu_plan_note(const fhegpu_plan* plan);
/* 1 if the words of an output depend only on its key, its input and its table: not on the batch
 * size, the position in the batch, the stream, options.streams, the free memory or any tuning. That
 * holds among all such plans of one set and one options.variant, with one build of the library on
 * one model of GPU or CPU. "exact" and "integer" give the same words everywhere. Many plans are
 * reproducible without being asked. docs/reference/reproducibility.md has the details. */
int fhegpu_plan_is_reproducible(const fhegpu_plan* plan);
/* Work that was queued with it, and graphs that captured it, stay valid. Destroying a circuit's
 * plan may wait for the GPU, since it frees the circuit's tables. */
void fhegpu_plan_destroy(fhegpu_plan* plan);

/* ---- Operations ----
 *
 * On a GPU a run only queues work on the stream. It allocates no device memory, never waits for the
 * device, and can be captured in a CUDA graph. A graph reads the arrays anew at each launch.
 *
 * Arrays lie in the context's memory, and are aligned to their words. Item i of a batch is row
 * indices[i] of an array, or row i if `indices` is null. Several items may read one row, but no two
 * may write one; rows that no item names stay untouched. What a run writes, scratch included,
 * overlaps none of its other arrays unless the operation allows it.
 *
 * An array of ciphertexts may have spare rows, but no part of one. It is refused if its size is not
 * a whole number of rows, or is exactly that of the batch in another kind of ciphertext. */

typedef struct fhegpu_input {
  const void* data;
  size_t bytes;
  const uint32_t* indices;
  size_t index_count;
} fhegpu_input;

typedef struct fhegpu_output {
  void* data;
  size_t bytes;
  const uint32_t* indices;
  size_t index_count;
} fhegpu_output;

typedef struct fhegpu_workspace {
  void* scratch; /* Aligned to 16 bytes. Its contents matter neither before a run nor after it. */
  size_t scratch_bytes;
  void* stream;
} fhegpu_workspace;

/* Large LWEs to small ones. The result is exact. */
fhegpu_status fhegpu_plan_keyswitch(const fhegpu_context* context, const fhegpu_parameter_set* set,
                                    size_t count, const fhegpu_plan_options* options,
                                    fhegpu_plan** plan);
fhegpu_status fhegpu_keyswitch(const fhegpu_plan* plan, const fhegpu_key* keyswitch_key,
                               fhegpu_input inputs, fhegpu_output outputs,
                               fhegpu_workspace workspace);

/* Small LWEs to large ones. A table is any GLWE. Without indices, `tables` holds one for each item,
 * or exactly one for all. For a set with the drift technique, the key carries the drift key, or
 * else the inputs are outputs of fhegpu_reduce_drift(). */
fhegpu_status fhegpu_plan_bootstrap(const fhegpu_context* context, const fhegpu_parameter_set* set,
                                    size_t count, const fhegpu_plan_options* options,
                                    fhegpu_plan** plan);
fhegpu_status fhegpu_bootstrap(const fhegpu_plan* plan, const fhegpu_key* bootstrap_key,
                               fhegpu_input inputs, fhegpu_input tables, fhegpu_output outputs,
                               fhegpu_workspace workspace);

/* Both: large LWEs to large ones or, with `small_key_choice`, small ones to small ones. The outputs
 * may overlap the inputs in any way. For a set with the drift technique, the bootstrap key must
 * carry the drift key. */
fhegpu_status fhegpu_plan_keyswitch_bootstrap(const fhegpu_context* context,
                                              const fhegpu_parameter_set* set, size_t count,
                                              const fhegpu_plan_options* options,
                                              fhegpu_plan** plan);
fhegpu_status fhegpu_keyswitch_bootstrap(const fhegpu_plan* plan, const fhegpu_key* keyswitch_key,
                                         const fhegpu_key* bootstrap_key, fhegpu_input inputs,
                                         fhegpu_input tables, fhegpu_output outputs,
                                         fhegpu_workspace workspace);

/* Small LWEs of a multi-bit set to one exact GGSW for each group. The outputs take no indices. For
 * the first groups alone, give the plan and the key a set with a smaller lwe_dimension, and pack
 * the inputs as LWEs of that dimension. */
fhegpu_status fhegpu_plan_keybundle(const fhegpu_context* context, const fhegpu_parameter_set* set,
                                    size_t count, const fhegpu_plan_options* options,
                                    fhegpu_plan** plan);
fhegpu_status fhegpu_keybundle(const fhegpu_plan* plan, const fhegpu_key* keybundle_key,
                               fhegpu_input inputs, fhegpu_output outputs,
                               fhegpu_workspace workspace);

/* TFHE-rs's oblivious PRF: `count` encrypted integers below 2^random_bits, as [integer][block,
 * least significant first][large LWE], whatever the set's key choice. The outputs take no indices.
 *
 * The seed is public, in host memory, and of 1 to 2^20 bytes. A run reads it before it returns, so
 * a captured run keeps its seed: every launch of the graph writes the SAME integers. Capture again
 * for new ones. */
fhegpu_status fhegpu_plan_encrypted_rand(const fhegpu_context* context,
                                         const fhegpu_parameter_set* set, size_t count,
                                         uint32_t blocks, uint32_t random_bits,
                                         const fhegpu_plan_options* options, fhegpu_plan** plan);
fhegpu_status fhegpu_encrypted_rand(const fhegpu_plan* plan, const fhegpu_key* bootstrap_key,
                                    const void* seed, size_t seed_bytes, fhegpu_output outputs,
                                    fhegpu_workspace workspace);

/* A bootstrap that gives `functions` outputs for each input, as [function][item]. Inputs must be
 * below h = p / functions, rounded down, and value f * h + m of the table is function f of m. The
 * drift technique is applied as in fhegpu_bootstrap(). */
fhegpu_status fhegpu_plan_many_lut(const fhegpu_context* context, const fhegpu_parameter_set* set,
                                   size_t count, uint32_t functions,
                                   const fhegpu_plan_options* options, fhegpu_plan** plan);
fhegpu_status fhegpu_many_lut(const fhegpu_plan* plan, const fhegpu_key* bootstrap_key,
                              fhegpu_input inputs, fhegpu_input tables, fhegpu_output outputs,
                              fhegpu_workspace workspace);

/* The drift technique by itself: small LWEs to small ones that the standard switch rounds better. A
 * bootstrap whose key carries the drift key needs no such call. */
fhegpu_status fhegpu_plan_drift_reduction(const fhegpu_context* context,
                                          const fhegpu_parameter_set* set, size_t count,
                                          const fhegpu_plan_options* options, fhegpu_plan** plan);
fhegpu_status fhegpu_reduce_drift(const fhegpu_plan* plan, const fhegpu_key* drift_key,
                                  fhegpu_input inputs, fhegpu_output outputs,
                                  fhegpu_workspace workspace);

/* The size of a packed list of `count` LWEs; 0 if the packing is null or holds none, and SIZE_MAX
 * if no memory could hold the list. */
size_t fhegpu_packed_bytes(const fhegpu_packing* packing, size_t count);

/* Large LWEs to a packed list, which takes no indices. They must be outputs of bootstraps, and
 * below the message modulus. */
fhegpu_status fhegpu_plan_compression(const fhegpu_context* context,
                                      const fhegpu_parameter_set* set, size_t count,
                                      const fhegpu_plan_options* options, fhegpu_plan** plan);
fhegpu_status fhegpu_compress(const fhegpu_plan* plan, const fhegpu_key* packing_key,
                              fhegpu_input inputs, fhegpu_output list, fhegpu_workspace workspace);

/* The first `count` values of a packed list to large LWEs. */
fhegpu_status fhegpu_plan_decompression(const fhegpu_context* context,
                                        const fhegpu_parameter_set* set, size_t count,
                                        const fhegpu_plan_options* options, fhegpu_plan** plan);
fhegpu_status fhegpu_decompress(const fhegpu_plan* plan, const fhegpu_key* decompression_key,
                                fhegpu_input list, fhegpu_output outputs,
                                fhegpu_workspace workspace);

/* Small LWEs to LWEs of 128-bit words with the same messages, and far less noise. A GPU takes a
 * polynomial size of up to 4096, or up to 2048 if it has under 154 KiB of shared memory. For a set
 * with a `squashing_drift`, the key must carry that drift key. */
fhegpu_status fhegpu_plan_squash(const fhegpu_context* context, const fhegpu_parameter_set* set,
                                 size_t count, const fhegpu_plan_options* options,
                                 fhegpu_plan** plan);
fhegpu_status fhegpu_squash(const fhegpu_plan* plan, const fhegpu_key* squashing_key,
                            fhegpu_input inputs, fhegpu_output outputs, fhegpu_workspace workspace);
/* Runs the same plan with any tables in place of the identity's. They are GLWEs of the squashing's
 * shape in 128-bit words, and are picked as those of fhegpu_bootstrap() are. */
fhegpu_status fhegpu_squash_with_tables(const fhegpu_plan* plan, const fhegpu_key* squashing_key,
                                        fhegpu_input inputs, fhegpu_input tables,
                                        fhegpu_output outputs, fhegpu_workspace workspace);

/* Squashed LWEs to a packed list, whose GLWEs decrypt as they are. */
fhegpu_status fhegpu_plan_squashed_compression(const fhegpu_context* context,
                                               const fhegpu_parameter_set* set, size_t count,
                                               const fhegpu_plan_options* options,
                                               fhegpu_plan** plan);
fhegpu_status fhegpu_compress_squashed(const fhegpu_plan* plan,
                                       const fhegpu_key* squashed_packing_key, fhegpu_input inputs,
                                       fhegpu_output list, fhegpu_workspace workspace);

/* Unsigned integers, which wrap around at 2^bits. docs/reference/circuits.md has the details. */
typedef enum fhegpu_circuit_kind {
  FHEGPU_ADD = 1,    /* a, b to a + b */
  FHEGPU_SUB = 2,    /* a, b to a - b */
  FHEGPU_MUL = 3,    /* a, b to a * b */
  FHEGPU_LESS = 4,   /* a, b to one block: 1 if a < b, and else 0 */
  FHEGPU_EQUAL = 5,  /* a, b to one block: 1 if a = b, and else 0 */
  FHEGPU_SELECT = 6, /* a, b and one block c, which is 1 or 0, to c ? a : b */
  /* sender, receiver, amount to the two balances, which stay as they are if it is too much. */
  FHEGPU_TRANSFER = 7,
  /* Blocks of random bits, to an integer below `bound`. They come from fhegpu_encrypted_rand(), and
   * with `small_key_choice` then pass through fhegpu_keyswitch(). */
  FHEGPU_RAND_RANGE = 8
} fhegpu_circuit_kind;

typedef struct fhegpu_circuit {
  size_t struct_size;
  fhegpu_circuit_kind kind;
  uint32_t bits;  /* Up to 256, in blocks of log2(message_modulus) bits. The last may have fewer. */
  uint64_t bound; /* Only for FHEGPU_RAND_RANGE. */
} fhegpu_circuit;

/* The size of one instance of a circuit. */
typedef struct fhegpu_circuit_size {
  size_t input_blocks;
  size_t output_blocks;
  size_t bootstraps;
  size_t rounds;
} fhegpu_circuit_size;

/* `count` independent instances of a circuit. Both arrays are [instance][integer][block, least
 * significant first], an index array picks single blocks, and the outputs may overlap the inputs as
 * circuit.h says. A block is an LWE under the key of the set's key choice. It has no carry and at
 * most the noise of one bootstrap, which is true of the outputs too. A set that is too small for
 * the circuit is FHEGPU_UNSUPPORTED. For one with the drift technique, the bootstrap key must carry
 * the drift key. */
fhegpu_status fhegpu_plan_circuit(const fhegpu_context* context, const fhegpu_parameter_set* set,
                                  size_t count, const fhegpu_circuit* circuit,
                                  const fhegpu_plan_options* options, fhegpu_plan** plan);
/* All zeros for the plan of another operation. */
fhegpu_circuit_size fhegpu_plan_circuit_size(const fhegpu_plan* plan);
fhegpu_status fhegpu_run_circuit(const fhegpu_plan* plan, const fhegpu_key* keyswitch_key,
                                 const fhegpu_key* bootstrap_key, fhegpu_input inputs,
                                 fhegpu_output outputs, fhegpu_workspace workspace);

typedef enum fhegpu_engine { FHEGPU_PHILOX = 0, FHEGPU_MRG32K3A = 1 } fhegpu_engine;

typedef enum fhegpu_distribution {
  FHEGPU_BITS = 0,    /* In words of 4 bytes. */
  FHEGPU_UNIFORM = 1, /* On (0, 1]. This and the next two are floats or doubles. */
  FHEGPU_NORMAL = 2,
  FHEGPU_LOGNORMAL = 3
} fhegpu_distribution;

/* Up to 2^40 plain random numbers: subsequence 0 of cuRAND's engine, after `skipped_draws` of its
 * outputs. They are not fit for keys. The output is aligned to 16 bytes and takes no indices. The
 * host gives the same bits as a GPU, and other values up to rounding. A captured run keeps its
 * seed, as above. */
fhegpu_status fhegpu_plan_random_numbers(const fhegpu_context* context, fhegpu_engine engine,
                                         fhegpu_distribution distribution, size_t value_bytes,
                                         size_t count, fhegpu_plan** plan);
fhegpu_status fhegpu_random_numbers(const fhegpu_plan* plan, uint64_t seed, uint64_t skipped_draws,
                                    fhegpu_output output, fhegpu_workspace workspace);

/* In each of `count` arrays of 2^log_size elements, up to 2^36, moves element i to the index whose
 * bits are those of i reversed. Elements have 4, 8, 16, 32 or 48 bytes, and are aligned to their
 * size or to 16. The output may be the input itself, and neither takes indices.
 *
 * A GPU also takes either array from host memory, and then waits unless that is page-locked. An
 * output there needs scratch as large as itself, rounded up to 256 bytes. */
fhegpu_status fhegpu_plan_bit_reversal(const fhegpu_context* context, uint32_t log_size,
                                       size_t element_bytes, size_t count, fhegpu_plan** plan);
fhegpu_status fhegpu_bit_reverse(const fhegpu_plan* plan, fhegpu_input input, fhegpu_output output,
                                 fhegpu_workspace workspace);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
