/* Reads the server keys of TFHE-rs 1.0 to 1.8, and reads and writes its integers and booleans.
 * docs/reference/tfhe-rs-files.md is the guide. tfhe_rs.hpp is the same interface for C++.
 *
 *     1. Open a server key, and ask for its parameter set.
 *     2. Import the keys that your plans need.
 *     3. Read integers, run a circuit of fhegpu.h on their blocks, and write the results.
 *
 * A file is one object as TFHE-rs's safe_serialize() writes it. What fhegpu.h says of errors and of
 * later versions holds here too. A file that is truncated, damaged or of another type is
 * FHEGPU_INVALID_ARGUMENT. One from a newer release, or with parameters outside the library's
 * limits, is FHEGPU_UNSUPPORTED. Files need not be trusted: each length in one is checked before it
 * is used. But no file proves that its words are a key or a ciphertext. */

#ifndef FHEGPU_TFHE_RS_H
#define FHEGPU_TFHE_RS_H

#include "fhegpu.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* ---- Server keys ---- */

/* An open CompressedServerKey. It holds the file's parameters and the place of each key, but none
 * of their words, so the file must stay unchanged while it is open. Threads may share it. */
typedef struct fhegpu_tfhe_rs_server_key fhegpu_tfhe_rs_server_key;

/* Bytes that are not in a regular file, such as those in memory or in an object store. */
typedef struct fhegpu_tfhe_rs_source {
  size_t struct_size;
  const char* name; /* What messages call it. May be null. */
  uint64_t bytes;
  /* Fills `piece` with the bytes from `offset` on, and returns 0, or any other number if it cannot.
   * It is asked only for bytes that exist, and for at most 1 MiB at a time. It must work until the
   * server key is closed, on each thread that imports a key. */
  int (*read)(void* user, uint64_t offset, void* piece, size_t bytes);
  void* user;
} fhegpu_tfhe_rs_source;

/* Both check the whole file's structure, and read only the few kilobytes that describe it. */
fhegpu_status fhegpu_tfhe_rs_open(const char* path, fhegpu_tfhe_rs_server_key** server_key);
fhegpu_status fhegpu_tfhe_rs_open_source(const fhegpu_tfhe_rs_source* source,
                                         fhegpu_tfhe_rs_server_key** server_key);
/* The keys that were imported from it stay valid. It accepts null. */
void fhegpu_tfhe_rs_close(fhegpu_tfhe_rs_server_key* server_key);

/* Fills in the whole set, companions included. Set its `struct_size` first. A server key states no
 * noise, so `glwe_noise_deviation` is that of the built-in set of the same shape, or else zero. */
fhegpu_status fhegpu_tfhe_rs_set(const fhegpu_tfhe_rs_server_key* server_key,
                                 fhegpu_parameter_set* set);

/* 1 if the file has a key of that kind which the library can use, and else 0. */
int fhegpu_tfhe_rs_has_key(const fhegpu_tfhe_rs_server_key* server_key, fhegpu_key_kind kind);

/* Creates a key and imports all its words, a piece at a time. A bootstrap or squashing key comes
 * with its drift key, if it has one. `set` is the one that your plans are made with: the file's, in
 * which you may have changed what does not decide the key's words, such as the noise. `variant` is
 * as in fhegpu_key_options. If the file has no such key, this is FHEGPU_UNSUPPORTED. */
fhegpu_status fhegpu_tfhe_rs_import_key(const fhegpu_tfhe_rs_server_key* server_key,
                                        const fhegpu_context* context,
                                        const fhegpu_parameter_set* set, fhegpu_key_kind kind,
                                        const char* variant, fhegpu_key** key);

/* These two give the set for fhegpu_plan_encrypted_rand(), and the bootstrap key for
 * fhegpu_encrypted_rand(), that TFHE-rs draws its random integers with. That is the file's
 * `oprf_key`, whose LWE dimension may be smaller than the set's, or else its main bootstrap key.
 * Releases before 1.7 expand a seed in other ways, and so draw other values. */
fhegpu_status fhegpu_tfhe_rs_rand_set(const fhegpu_tfhe_rs_server_key* server_key,
                                      fhegpu_parameter_set* rand_set);
fhegpu_status fhegpu_tfhe_rs_import_rand_key(const fhegpu_tfhe_rs_server_key* server_key,
                                             const fhegpu_context* context,
                                             const fhegpu_parameter_set* rand_set,
                                             const char* variant, fhegpu_key** key);

/* ---- Integers and booleans ----
 *
 * Files and words are in host memory. The words are [block, least significant first][LWE], under
 * the key of the set's key choice, as fhegpu_run_circuit() takes and gives them. */

typedef enum fhegpu_tfhe_rs_type {
  FHEGPU_TFHE_RS_UINT = 1, /* FheUint8, FheUint64 and so on. */
  FHEGPU_TFHE_RS_INT = 2,  /* FheInt8 and so on, in two's complement. */
  FHEGPU_TFHE_RS_BOOL = 3  /* FheBool: one block, which is 0 or 1. */
} fhegpu_tfhe_rs_type;

typedef struct fhegpu_tfhe_rs_integer {
  size_t struct_size;
  fhegpu_tfhe_rs_type type;
  size_t blocks;     /* Each has log2(message_modulus) bits. A file states no other width. */
  size_t word_count; /* The words of all blocks together. */
  /* TFHE-rs's Tag, which is the user's own bytes. After a read it points into the file. */
  const void* tag;
  size_t tag_bytes;
} fhegpu_tfhe_rs_integer;

/* Describes the file in `integer`, whose `struct_size` you set first, and copies its words. With a
 * null `words` it only checks and describes the file. A block is refused unless a circuit of the
 * set may take it: it has the set's moduli and key, no carry, and the noise of one bootstrap at
 * most. */
fhegpu_status fhegpu_tfhe_rs_read_integer(const fhegpu_parameter_set* set, const void* file,
                                          size_t file_bytes, fhegpu_tfhe_rs_integer* integer,
                                          uint64_t* words, size_t word_capacity);

/* Writes a file that every release from 1.0 on reads, or from 1.2 on for a KeySwitch32 set, and
 * stores its size in `file_bytes`. With a null `file` it only stores the size. The file declares
 * that each block has no carry and the noise of one bootstrap, as the outputs of a circuit do. */
fhegpu_status fhegpu_tfhe_rs_write_integer(const fhegpu_parameter_set* set,
                                           const fhegpu_tfhe_rs_integer* integer,
                                           const uint64_t* words, void* file, size_t file_capacity,
                                           size_t* file_bytes);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
