/* The owner of the secret keys, for the examples: it makes evaluation keys, encrypts and decrypts.
 *
 * IT IS NOT SECURE. The dimensions are tiny, there is no noise, and the randomness is predictable.
 * A real program gets its keys and ciphertexts from a library such as TFHE-rs. */

#ifndef TOY_CLIENT_H
#define TOY_CLIENT_H

#include <fhegpu/fhegpu.h>

#define TOY_LWE_DIMENSION 16
#define TOY_POLYNOMIAL_SIZE 512
#define TOY_MESSAGES 16  /* message_modulus * carry_modulus */
#define TOY_DELTA_LOG 59 /* A message m is m << 59, which leaves one bit of padding. */
#define TOY_BASE_LOG 20  /* Both keys have one level. */

#define TOY_SMALL_WORDS (TOY_LWE_DIMENSION + 1)
#define TOY_LARGE_WORDS (TOY_POLYNOMIAL_SIZE + 1)
#define TOY_GLWE_WORDS (2 * TOY_POLYNOMIAL_SIZE)
#define TOY_GGSW_WORDS (2 * TOY_GLWE_WORDS)

typedef struct toy_client {
  uint64_t random_state;
  uint64_t small_key[TOY_LWE_DIMENSION];
  uint64_t large_key[TOY_POLYNOMIAL_SIZE]; /* It is also the GLWE key's one polynomial. */
} toy_client;

static inline fhegpu_parameter_set toy_parameters(void) {
  static fhegpu_parameter_set zeros;
  fhegpu_parameter_set set = zeros;
  set.struct_size = sizeof set;
  set.lwe_dimension = TOY_LWE_DIMENSION;
  set.glwe_dimension = 1;
  set.polynomial_size = TOY_POLYNOMIAL_SIZE;
  set.pbs_base_log = set.keyswitch_base_log = TOY_BASE_LOG;
  set.pbs_levels = set.keyswitch_levels = 1;
  set.message_modulus = set.carry_modulus = 4;
  return set;
}

/* A linear congruential generator with Knuth's constants. Its top bits are the better ones. */
static inline uint64_t toy_random(toy_client* client) {
  client->random_state = client->random_state * 6364136223846793005U + 1442695040888963407U;
  return client->random_state;
}

static inline void toy_draw_secrets(toy_client* client) {
  client->random_state = 1;
  for (int i = 0; i < TOY_LWE_DIMENSION; ++i) client->small_key[i] = toy_random(client) >> 63;
  for (int i = 0; i < TOY_POLYNOMIAL_SIZE; ++i) client->large_key[i] = toy_random(client) >> 63;
}

/* An LWE is a random mask, and then the mask's product with the key plus the plaintext. */
static inline void toy_write_lwe(toy_client* client, const uint64_t* key, int dimension,
                                 uint64_t plaintext, uint64_t* lwe) {
  lwe[dimension] = plaintext;
  for (int i = 0; i < dimension; ++i) {
    lwe[i] = toy_random(client);
    lwe[dimension] += lwe[i] * key[i];
  }
}

/* Writes TOY_LARGE_WORDS. */
static inline void toy_encrypt(toy_client* client, uint64_t message, uint64_t* lwe) {
  toy_write_lwe(client, client->large_key, TOY_POLYNOMIAL_SIZE, message << TOY_DELTA_LOG, lwe);
}

static inline uint64_t toy_decrypt(const toy_client* client, const uint64_t* lwe) {
  uint64_t phase = lwe[TOY_POLYNOMIAL_SIZE];
  for (int i = 0; i < TOY_POLYNOMIAL_SIZE; ++i) phase -= lwe[i] * client->large_key[i];
  return (phase + ((uint64_t)1 << (TOY_DELTA_LOG - 1))) >> TOY_DELTA_LOG;
}

/* Writes the TOY_SMALL_WORDS of the keyswitch key for one bit of the large key. */
static inline void toy_keyswitch_row(toy_client* client, int bit, uint64_t* row) {
  toy_write_lwe(client, client->small_key, TOY_LWE_DIMENSION,
                client->large_key[bit] << (64 - TOY_BASE_LOG), row);
}

/* Writes the TOY_GGSW_WORDS of the bootstrap key for one bit of the small key. Row r is a GLWE of
 * zero, with that bit times the level's weight added to its polynomial r. */
static inline void toy_ggsw(toy_client* client, int bit, uint64_t* ggsw) {
  for (int row = 0; row < 2; ++row) {
    uint64_t* const mask = ggsw + row * TOY_GLWE_WORDS;
    uint64_t* const body = mask + TOY_POLYNOMIAL_SIZE;
    for (int i = 0; i < TOY_POLYNOMIAL_SIZE; ++i) mask[i] = toy_random(client);
    for (int i = 0; i < TOY_POLYNOMIAL_SIZE; ++i) {
      body[i] = 0;
      for (int j = 0; j <= i; ++j) body[i] += mask[j] * client->large_key[i - j];
      /* The products past X^N wrap around with the opposite sign. */
      for (int j = i + 1; j < TOY_POLYNOMIAL_SIZE; ++j) {
        body[i] -= mask[j] * client->large_key[TOY_POLYNOMIAL_SIZE + i - j];
      }
    }
    mask[row * TOY_POLYNOMIAL_SIZE] += client->small_key[bit] << (64 - TOY_BASE_LOG);
  }
}

#endif
