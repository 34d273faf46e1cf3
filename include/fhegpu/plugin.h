/* The interface through which fhegpu checks and times another implementation of TFHE:
 *
 *     fhegpu verify --backend ./libmine.so
 *
 * A plugin is a shared library that defines fhegpu_get_plugin(). docs/reference/plugins.md is the
 * guide.
 *
 * A word is an integer modulo 2^64, or 2^32 for a plugin that asks for that torus; keys always
 * come in 64-bit words, and `rand` is for the 64-bit torus alone. n is the LWE dimension, k the
 * GLWE dimension, N the polynomial size, l a level count and g the grouping factor. The layouts are
 * those of TFHE-rs:
 *
 * - small LWE: n mask words, then the body. Under a modulus below 2^64, each word's top bits.
 * - large LWE: k * N mask words, then the body.
 * - GLWE: k mask polynomials of N words, then the body polynomial.
 * - GGSW: [level, least significant first][row 0 .. k][GLWE].
 *
 * A 128-bit word is an integer modulo 2^128. It takes two words of an array, the low half first.
 *
 * docs/reference/arithmetic.md and docs/reference/companions.md define the results. Later versions
 * keep loading older plugins: they only add members at the ends of the structs that are passed by
 * pointer. */

#ifndef FHEGPU_PLUGIN_H
#define FHEGPU_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FHEGPU_PLUGIN_VERSION 4

typedef enum fhegpu_code {
  FHEGPU_OK = 0,
  /* Not for this set or size. The case or stage is reported as skipped. */
  FHEGPU_UNSUPPORTED = 1,
  /* The run goes on, and ends with exit code 4. */
  FHEGPU_FAILED = 2,
  /* The library of fhegpu.h tells these two failures apart. From a plugin they mean the same. */
  FHEGPU_INVALID_ARGUMENT = 3,
  FHEGPU_OUT_OF_MEMORY = 4
} fhegpu_code;

typedef struct fhegpu_status {
  fhegpu_code code;
  const char* message; /* May be null. It is read before this thread's next call to the plugin. */
} fhegpu_status;

/* Where the arrays of an operation lie. Keys are always handed over in host memory. */
typedef enum fhegpu_memory {
  /* An operation has finished when it returns, and is timed by the host's clock. */
  FHEGPU_HOST_MEMORY = 0,
  /* An operation only queues its work on the plugin's stream, and is timed by events there. */
  FHEGPU_CUDA_MEMORY = 1
} fhegpu_memory;

typedef enum fhegpu_product {
  FHEGPU_FFT_PRODUCT = 0,  /* Rotations are judged by derived bounds. */
  FHEGPU_EXACT_PRODUCT = 1 /* Rotations are compared word for word. */
} fhegpu_product;

/* The order in which a multi-bit rotation takes its groups. All orders decrypt alike. */
typedef enum fhegpu_group_order {
  FHEGPU_GROUPS_FORWARD = 0,
  FHEGPU_GROUPS_BACKWARD = 1,
  FHEGPU_GROUPS_IN_OTHER_ORDER = 2 /* Only single steps can be compared word for word. */
} fhegpu_group_order;

/* The sets that a plugin is given. */
typedef enum fhegpu_torus {
  FHEGPU_TORUS_64 = 0,
  FHEGPU_TORUS_32 = 1,
  FHEGPU_TORUS_32_AND_64 = 2
} fhegpu_torus;

/* How a word is cut into digits of base B. */
typedef enum fhegpu_digits {
  FHEGPU_DIGITS_BALANCED = 0,   /* TFHE-rs's, from -B/2 to B/2. */
  FHEGPU_DIGITS_TRUNCATED = 1,  /* From -B/2 to B/2 - 1, of the word rounded down. */
  FHEGPU_DIGITS_ROUNDED_UP = 2, /* That range, of the nearest multiple; ties upward. */
  FHEGPU_DIGITS_UNSIGNED = 3    /* From 0 to B - 1, of that multiple. */
} fhegpu_digits;

/* How the words of a small LWE become powers of X. */
typedef enum fhegpu_switch_rule {
  FHEGPU_SWITCH_AS_IN_SET = 0, /* One of the next two, as `centered_modulus_switch` says. */
  FHEGPU_SWITCH_ROUNDED = 1,
  FHEGPU_SWITCH_CENTERED = 2,
  FHEGPU_SWITCH_TRUNCATED = 3,
  /* Rounded, after adding half of the mask's roundings to the body. */
  FHEGPU_SWITCH_COMPENSATED = 4,
  FHEGPU_SWITCH_BODY_TRUNCATED = 5 /* The mask is rounded, and the body is rounded down. */
} fhegpu_switch_rule;

/* The values of a secret key's coefficients. */
typedef enum fhegpu_secret {
  FHEGPU_SECRET_BINARY = 0,
  FHEGPU_SECRET_TERNARY = 1 /* -1, 0 and 1, equally likely. */
} fhegpu_secret;

/* TFHE-rs's drift technique. */
typedef struct fhegpu_drift {
  uint32_t zeros; /* The encryptions of zero in its key. */
  double bound;   /* In units of the small modulus. */
  double sigma_factor;
  double input_variance; /* As a fraction of the torus, squared. */
} fhegpu_drift;

/* A keyswitch of LWEs into the coefficients of GLWEs, and how those are stored. A packed list is
 * its GLWEs in order, each in whole words; only the last may be part full. */
typedef struct fhegpu_packing {
  uint32_t glwe_dimension;
  uint32_t polynomial_size;
  uint32_t base_log;
  uint32_t levels;
  uint32_t lwes_per_glwe;
  uint32_t storage_bits; /* Bits kept of each coefficient; all 128 if squashed. */
} fhegpu_packing;

typedef struct fhegpu_parameters {
  uint32_t lwe_dimension;
  uint32_t glwe_dimension;
  uint32_t polynomial_size;
  uint32_t pbs_base_log;
  uint32_t pbs_levels;
  uint32_t keyswitch_base_log;
  uint32_t keyswitch_levels;
  uint32_t grouping_factor;         /* 1 for the classic bootstrap. */
  uint32_t centered_modulus_switch; /* 1 or 0. */
  uint32_t small_modulus_bits;      /* `torus_bits`, or at most 32 for a KeySwitch32 set. */
  uint32_t message_modulus;
  uint32_t carry_modulus;
  /* Since version 3. */
  uint32_t torus_bits;
  double lwe_noise_deviation; /* As a fraction of the torus. */
  double glwe_noise_deviation;
  /* These two are set only for the functions that need them. */
  fhegpu_drift drift;
  fhegpu_packing packing;
} fhegpu_parameters;

/* For a plugin that makes its own evaluation keys. A ternary key has the byte 255 for -1. */
typedef struct fhegpu_secret_keys {
  const uint8_t* small_key; /* n bits, one in each byte. */
  const uint8_t* large_key; /* k * N bits: the k polynomials of the GLWE key. */
  uint64_t seed;            /* A failure replays exactly if all masks and noise come from this. */
} fhegpu_secret_keys;

/* Item i reads LWE input_indices[i] and GLWE table_indices[i], and writes output_indices[i]. No
 * index array is null where its array is used, and no output overlaps an input. The input and the
 * output indices are permutations, unless the plugin sets `general_indices`. For `modulus_switch`,
 * `keybundle` and the two rotations they are in order. A packed list has none.
 *
 * Any array may hold other values at the same address in the next call, and a mask may be zero.
 * Each starts at a multiple of 16 bytes. */
typedef struct fhegpu_batch {
  const fhegpu_parameters* parameters;
  size_t count;
  const uint64_t* inputs;
  const uint64_t* input_indices;
  uint64_t* outputs;
  const uint64_t* output_indices;
  const uint64_t* tables;
  const uint64_t* table_indices;
  size_t table_count;
  /* The part of the bootstrap key to use: a step is one GGSW, or one group of 2^g. A small LWE then
   * has steps * g mask words. For `bootstrap` this is the whole key. */
  size_t first_step;
  size_t steps;
  uint32_t* degrees; /* Where `modulus_switch` writes, in place of `outputs`. */
  /* If 1, the input and the output indices are both 0, 1, 2 and so on, and need not be read. */
  uint32_t in_order;
  /* Since version 2: the rows of `inputs` and of `outputs`. Without `general_indices`, `count`. */
  size_t input_rows;
  size_t output_rows;
  /* Since version 3: on the 32-bit torus these take the place of `inputs`, `outputs` and `tables`,
   * which are then null. */
  const uint32_t* inputs32;
  uint32_t* outputs32;
  const uint32_t* tables32;
  /* For `many_lut`: function f is extracted at coefficient f * function_stride, and goes to row
   * f * count + i, whatever `output_indices` says. */
  size_t functions;
  size_t function_stride;
} fhegpu_batch;

/* TFHE-rs's oblivious PRF, with one chunk of `random_bits` bits for each integer. */
typedef struct fhegpu_rand {
  const fhegpu_parameters* parameters;
  uint8_t seed[16];
  size_t count;
  size_t blocks; /* Blocks above the random bits are all zeros. */
  uint32_t random_bits;
  uint64_t* outputs; /* [integer][block][large LWE] */
} fhegpu_rand;

typedef struct fhegpu_bit_reversal {
  size_t count; /* Arrays, one after another. */
  uint32_t log_size;
  uint32_t element_bytes;
  const void* input;
  void* output; /* In place if it equals `input`. */
} fhegpu_bit_reversal;

/* Start from all zeros. Whatever is left null is not needed, or is reported as skipped. */
typedef struct fhegpu_plugin {
  uint32_t version; /* FHEGPU_PLUGIN_VERSION */
  const char* name;
  fhegpu_memory memory;
  fhegpu_product product;
  fhegpu_group_order group_order;

  /* Makes the state that every other call gets. Two states, or `most_states`, may be in use at
   * once, each by one thread at a time. With CUDA memory, `device` is the calling thread's device
   * in every call. */
  fhegpu_status (*open)(int device, void** state);
  void (*close)(void* state);
  /* The state's cudaStream_t. If this is null, CUDA's legacy default stream. */
  void* (*stream)(void* state);

  /* Each replaces the state's key of that kind. Convert it here, where it counts as set-up and not
   * as an operation's time: the words are gone after the call. Under a modulus of 2^32 or less,
   * each value is in the top bits of its word. */
  /* [large key bit][level, least significant first][small LWE] */
  fhegpu_status (*load_keyswitch_key)(void* state, const fhegpu_parameters* parameters,
                                      const uint64_t* words, size_t count);
  /* [small key bit][GGSW], or [group][term 0 .. 2^g - 1][GGSW] */
  fhegpu_status (*load_bootstrap_key)(void* state, const fhegpu_parameters* parameters,
                                      const uint64_t* words, size_t count);

  /* Each operation runs once before it is timed, so it may allocate scratch then and keep it. */

  /* Large LWEs to small ones. */
  fhegpu_status (*keyswitch)(void* state, const fhegpu_batch* batch);
  /* Small LWEs to powers of X below 2N: one for each GGSW of the key, then the body's. */
  fhegpu_status (*modulus_switch)(void* state, const fhegpu_batch* batch);
  /* Small LWEs to one exact GGSW for each step. Multi-bit sets only. */
  fhegpu_status (*keybundle)(void* state, const fhegpu_batch* batch);
  /* Small LWEs to GLWEs: a bootstrap without the extraction. */
  fhegpu_status (*blind_rotate)(void* state, const fhegpu_batch* batch);
  /* Small LWEs to large ones. A table is any GLWE, unless the plugin sets `plain_tables`. */
  fhegpu_status (*bootstrap)(void* state, const fhegpu_batch* batch);
  fhegpu_status (*rand)(void* state, const fhegpu_rand* request);
  fhegpu_status (*bit_reverse)(void* state, const fhegpu_bit_reversal* request);

  /* Since version 2: 1 if `keyswitch` and `bootstrap` take index arrays that are no permutations.
   * Several items may then read one input, and either array may have rows that no item names, which
   * must stay untouched. No two items write one output. */
  uint32_t general_indices;

  /* Since version 3. Results are compared under the conventions that are declared here. */
  fhegpu_torus torus;
  fhegpu_digits bootstrap_digits;
  fhegpu_digits keyswitch_digits;
  fhegpu_switch_rule modulus_switch_rule;
  /* If 1, the keyswitch key is [large key bit][level][h = 1 .. B - 1][small LWE], where row h
   * encrypts h times as much. A digit subtracts the row of its magnitude, or adds it if negative.
   */
  uint32_t row_per_digit;
  /* If set, this is called in place of both `load_` functions, and the plugin is a black box: its
   * `keyswitch`, `bootstrap` and `rand` are judged only by what they decrypt to, and by their
   * noise. */
  fhegpu_status (*generate_keys)(void* state, const fhegpu_parameters* parameters,
                                 const fhegpu_secret_keys* secrets);

  /* Small LWEs to `functions` large ones each, with the bootstrap key. */
  fhegpu_status (*many_lut)(void* state, const fhegpu_batch* batch);

  /* Small LWEs to small ones that the standard switch rounds better. It gets the input indices of
   * the bootstrap that follows. If a plugin lacks it, the cases that need the drift technique are
   * skipped with that reason. The key is [zero][small LWE]. */
  fhegpu_status (*load_drift_key)(void* state, const fhegpu_parameters* parameters,
                                  const uint64_t* words, size_t count);
  fhegpu_status (*reduce_drift)(void* state, const fhegpu_batch* batch);

  /* [input key bit][level, least significant first][GLWE], in 128-bit words if `torus_bits` is 128.
   */
  fhegpu_status (*load_packing_key)(void* state, const fhegpu_parameters* parameters,
                                    const uint64_t* words, size_t count);
  /* Large LWEs to a packed list, which is all of `outputs`. */
  fhegpu_status (*compress)(void* state, const fhegpu_batch* batch);
  /* Squashed LWEs to a packed list. */
  fhegpu_status (*compress_squashed)(void* state, const fhegpu_batch* batch);
  /* If 1, both decompose a mask word as a keyswitch does, and do not round it beforehand. */
  uint32_t packing_keeps_ties;
  /* A packed list, which is all of `inputs`, to large LWEs. Its key comes through
   * `load_bootstrap_key`, as that of a set whose small key is the packing key. */
  fhegpu_status (*decompress)(void* state, const fhegpu_batch* batch);

  /* A bootstrap key in 128-bit words. The parameters of these three are those of the squashing
   * bootstrap, with `torus_bits` 128. */
  fhegpu_status (*load_squashing_key)(void* state, const fhegpu_parameters* parameters,
                                      const uint64_t* words, size_t count);
  /* Small LWEs to large ones of 128-bit words, with the identity as their function. */
  fhegpu_status (*squash)(void* state, const fhegpu_batch* batch);
  /* As `blind_rotate`, with tables and outputs of 128-bit words. */
  fhegpu_status (*squash_rotate)(void* state, const fhegpu_batch* batch);

  /* Since version 4, as are all that follow: the plugin's own version, such as a release number or
   * a commit. Results record it, and comparisons and reports show it. It may be null. */
  const char* version_string;

  /* 1 promises that the words of an output depend only on its key, its input and its table, and not
   * on the batch size, the position in the batch or the state. `verify` checks that. */
  uint32_t reproducible;
  /* How many states may be in use at once, if that is more than two. `bench --streams` takes a
   * state, with keys of its own, for each stream. */
  uint32_t most_states;

  /* These describe an implementation as it is, and the checks derive their inputs and tolerances
   * from them. Results record each one that is not zero. The first six do not apply to a squash. */
  /* If 1, the mask of every table is zero, so only its last polynomial needs to be read. */
  uint32_t plain_tables;
  /* If 1, every table is plain, and all coefficients of its body are equal, as a gate's are. */
  uint32_t constant_tables;
  /* If 1, every table is the constant 1/8 of a gate, so none needs to be read. */
  uint32_t gate_tables;
  /* If 1, a classic step is acc + (X^a - 1) (GGSW x acc), and not acc + GGSW x ((X^a - 1) acc). */
  uint32_t monomial_after_product;
  /* The significant bits of the bootstrap key or of the arithmetic, if fewer than a double's 53. */
  uint32_t precision_bits;
  /* The variance of a bootstrap's outputs over the model's. For a black box, it covers the
   * keyswitch too. Zero means 1. */
  double noise_factor;
  /* The bits, from 8 to 32, of the integers that hold a small LWE, if they are narrower than the
   * torus. The modulus of small LWEs and of the keyswitch key is then at most that wide. Arrays
   * keep their word size, and have each value in the top bits. */
  uint32_t small_lwe_bits;
  /* These four are for a black box, and choose the keys that `generate_keys` is given. */
  fhegpu_secret small_secret;
  fhegpu_secret large_secret;
  /* If above 1, the small key is block-binary: each block of this many bits has at most one 1. */
  uint32_t small_secret_block;
  /* If 1, a black box's large key begins with its small key. Its keyswitch copies the first n mask
   * words, and decomposes only the others. */
  uint32_t shared_secret;

  /* Returns FHEGPU_UNSUPPORTED, with the reason, for a set that the plugin does not handle. It is
   * asked before any key of the set is made, and must work without a state or a GPU. */
  fhegpu_status (*accepts)(const fhegpu_parameters* parameters);

  /* These are parts of a bootstrap, like `blind_rotate`, and a plugin may have one and nothing
   * else. All of their indices are in order, `steps` is 0, and no declaration about tables or the
   * monomial applies. */
  /* Output i is row i of `inputs` times row i of `tables`, modulo X^N + 1. Each row is a polynomial
   * of N words. Those of `inputs` are small integers in two's complement, in the range of the
   * bootstrap's digits. It takes no key. */
  fhegpu_status (*poly_product)(void* state, const fhegpu_batch* batch);
  /* One GGSW, which replaces the state's. Convert it here, as any other key. */
  fhegpu_status (*load_ggsw)(void* state, const fhegpu_parameters* parameters,
                             const uint64_t* words, size_t count);
  /* GLWEs to their external products with that GGSW. */
  fhegpu_status (*external_product)(void* state, const fhegpu_batch* batch);
} fhegpu_plugin;

/* `newest_version` is the caller's FHEGPU_PLUGIN_VERSION, for a plugin that serves several. The
 * result must stay valid while the library is loaded. */
__attribute__((visibility("default"))) const fhegpu_plugin* fhegpu_get_plugin(
    uint32_t newest_version);

#ifdef __cplusplus
}
#endif

#endif
