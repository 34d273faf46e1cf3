/* Your own circuits: sums of ciphertexts, lookup tables, operations on integers and netlists, as
 * one plan. docs/reference/builder.md is the guide. circuit.hpp is the same interface for C++.
 *
 *     1. Create a builder for a parameter set.
 *     2. Declare inputs, compute wires from them, and say which wires are outputs.
 *     3. Plan the circuit, and run it with fhegpu_run_circuit().
 *
 * A wire stands for an integer, which its LWE holds modulo 2p, where p is message_modulus *
 * carry_modulus. The builder knows each wire's range and its noise level, which is 1 for the output
 * of a bootstrap. A sum adds up the levels of its terms, each times its coefficient's magnitude.
 * What the set has no room for is FHEGPU_UNSUPPORTED, with a message that names the wire.
 *
 * A boolean set's inputs and outputs are bits, whose LWEs hold -1/8 for 0 and 1/8 for 1. Its
 * lookups are gates: their results repeat 0, 1 or 0, 0, 1, 1, from any place in that cycle on.
 *
 * The rules of fhegpu.h on errors hold here too. One thread at a time may change a builder. */

#ifndef FHEGPU_CIRCUIT_H
#define FHEGPU_CIRCUIT_H

#include "fhegpu.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* ---- The builder ---- */

typedef struct fhegpu_builder fhegpu_builder;

/* A wire of one builder. It is never 0, and any other builder refuses it. */
typedef uint64_t fhegpu_wire;

/* The set must be boolean, or on the 64-bit torus. */
fhegpu_status fhegpu_builder_create(const fhegpu_parameter_set* set, fhegpu_builder** builder);
/* Its plans stay valid. */
void fhegpu_builder_destroy(fhegpu_builder* builder);

/* Declares the next input, which is a promise: its value is from `least` to `most`, at most 2p
 * numbers, and its noise level is at most `noise_level`. That is 1 for a fresh encryption. The name
 * may be null. */
fhegpu_status fhegpu_builder_input(fhegpu_builder* builder, const char* name, int64_t least,
                                   int64_t most, uint32_t noise_level, fhegpu_wire* wire);

typedef struct fhegpu_term {
  fhegpu_wire wire;
  int64_t coefficient;
} fhegpu_term;

/* The constant plus each wire times its coefficient, which costs no bootstrap. With no terms it is
 * a constant. No number of a circuit, and no noise level, may pass 2^30 in magnitude. */
fhegpu_status fhegpu_builder_sum(fhegpu_builder* builder, const fhegpu_term* terms,
                                 size_t term_count, int64_t constant, fhegpu_wire* wire);

/* values[input - first], which costs at most one bootstrap. The values must cover the input's
 * range. That may span p numbers, or 2p if f(x + p) = -f(x) modulo 2p, and the input's noise level
 * must be within the set's max_noise_level. The result has a level of at most 1. */
fhegpu_status fhegpu_builder_lookup(fhegpu_builder* builder, fhegpu_wire input, int64_t first,
                                    const int64_t* values, size_t value_count, fhegpu_wire* wire);

/* An operation on radix integers, whose operands and results are the blocks that
 * fhegpu_plan_circuit() takes and gives. Each operand must lie within the range of such a block,
 * and is bootstrapped first if it is too noisy. `*result_count` has the room of `results` on entry,
 * of which 512 is always enough, and the number of results on return. */
fhegpu_status fhegpu_builder_apply(fhegpu_builder* builder, const fhegpu_circuit* circuit,
                                   const fhegpu_wire* operands, size_t operand_count,
                                   fhegpu_wire* results, size_t* result_count);

/* Makes the wire the next output, with a noise level of at most `noise_level`, which is from 1 to
 * the set's max_noise_level. A noisier wire is bootstrapped first. The wire's range may span 2p
 * numbers, and a negative number decrypts to itself plus a multiple of 2p. */
fhegpu_status fhegpu_builder_output(fhegpu_builder* builder, fhegpu_wire wire,
                                    uint32_t noise_level);

/* Sets what messages call the wire. */
fhegpu_status fhegpu_builder_name(fhegpu_builder* builder, fhegpu_wire wire, const char* name);

typedef struct fhegpu_wire_bounds {
  int64_t least;
  int64_t most;
  int64_t noise_level;
} fhegpu_wire_bounds;

fhegpu_status fhegpu_builder_bounds(const fhegpu_builder* builder, fhegpu_wire wire,
                                    fhegpu_wire_bounds* bounds);

/* ---- Netlists ---- */

/* A combinational boolean circuit in Bristol Fashion or BLIF; see docs/reference/netlists.md. */
typedef struct fhegpu_netlist fhegpu_netlist;

/* A mistake in the file is FHEGPU_INVALID_ARGUMENT, with a message that gives its line. */
fhegpu_status fhegpu_netlist_read(const char* path, fhegpu_netlist** netlist);
/* Reads a file's text from memory. `name` is what messages call it, and may be null. */
fhegpu_status fhegpu_netlist_parse(const char* name, const char* text, size_t bytes,
                                   fhegpu_netlist** netlist);
void fhegpu_netlist_destroy(fhegpu_netlist* netlist);

/* Consecutive input or output bits. BLIF has a port for each bit, under the file's name for it.
 * Bristol Fashion's are "in0", "in1", "out0" and so on. The name lasts as long as the netlist. */
typedef struct fhegpu_port {
  const char* name;
  size_t bits;
} fhegpu_port;

/* The ports in the order of their bits, from index 0 on. The name is null past the last. */
fhegpu_port fhegpu_netlist_input(const fhegpu_netlist* netlist, size_t index);
fhegpu_port fhegpu_netlist_output(const fhegpu_netlist* netlist, size_t index);

/* Adds the netlist's gates, merged into as few lookups as the builder finds. There is a wire for
 * each bit of its ports, and each is from 0 to 1. */
fhegpu_status fhegpu_builder_netlist(fhegpu_builder* builder, const fhegpu_netlist* netlist,
                                     const fhegpu_wire* inputs, size_t input_count,
                                     fhegpu_wire* outputs, size_t output_count);

/* ---- Plans ---- */

/* `count` independent instances of the builder's circuit as it stands, for fhegpu_run_circuit() and
 * fhegpu_plan_circuit_size(). The arrays are [instance][input] and [instance][output], in the order
 * in which those were declared.
 *
 * The instances run in chunks, whose wires take at most `wire_bytes` of the scratch, or what one
 * instance needs if that is more. The bootstraps of a chunk take some more. 0 means 256 MiB on the
 * host, and on a GPU 2.5 GiB divided by options.streams; fhegpu_plan_circuit() uses that too.
 *
 * The outputs may overlap the inputs in any way. But if they do so through an index array and there
 * are several chunks, the scratch must be larger by the outputs' bytes, rounded up to 256. */
fhegpu_status fhegpu_plan_built_circuit(const fhegpu_context* context,
                                        const fhegpu_builder* builder, size_t count,
                                        size_t wire_bytes, const fhegpu_plan_options* options,
                                        fhegpu_plan** plan);

/* log2 of a bound on the chance that noise spoils one instance of a circuit, given the same for one
 * bootstrap of the set, as `fhegpu params` prints it. If `log2_p_fail` is 0, the next function
 * supplies it. The result is 0 if no bound is known, and minus infinity without a bootstrap. */
double fhegpu_plan_log2_failure_probability(const fhegpu_plan* plan, double log2_p_fail);

/* log2 of the predicted chance that one bootstrap fails, for the built-in set whose keyswitch and
 * bootstrap have the same members as this one's. It is 0 if there is none, since the library does
 * not know a set's noise. */
double fhegpu_builtin_log2_failure_probability(const fhegpu_parameter_set* set);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
