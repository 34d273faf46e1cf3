/* Adds one to an encrypted value, on a GPU if there is one and else on the host.
 *
 *     cc -I.. bootstrap.c $(pkg-config --cflags --libs fhegpu) */

#include <fhegpu/fhegpu.h>
#include <stdio.h>
#include <stdlib.h>

#include "toy_client.h"

static void check(fhegpu_status status) {
  if (status.code == FHEGPU_OK) return;
  fprintf(stderr, "fhegpu: %s\n", status.message);
  exit(EXIT_FAILURE);
}

static fhegpu_context* open_context(void) {
  fhegpu_context* context = NULL;
  const fhegpu_status status = fhegpu_context_create_gpu(0, &context);
  if (status.code == FHEGPU_UNSUPPORTED) {
    printf("%s; running on the host\n", status.message);
    check(fhegpu_context_create_host(0, &context));
  } else {
    check(status);
  }
  return context;
}

static void* uploaded(const fhegpu_context* context, const void* words, size_t bytes) {
  void* memory = NULL;
  check(fhegpu_allocate(context, bytes, &memory));
  check(fhegpu_copy(context, memory, words, bytes, NULL));
  return memory;
}

int main(void) {
  toy_client client;
  toy_draw_secrets(&client);
  const fhegpu_parameter_set set = toy_parameters();
  fhegpu_context* const context = open_context();

  /* The keys come in pieces, here as small as one row. */
  fhegpu_key* keyswitch_key = NULL;
  check(fhegpu_key_create(context, &set, FHEGPU_KEYSWITCH_KEY, NULL, &keyswitch_key));
  for (int bit = 0; bit < TOY_POLYNOMIAL_SIZE; ++bit) {
    uint64_t row[TOY_SMALL_WORDS];
    toy_keyswitch_row(&client, bit, row);
    check(fhegpu_key_import(keyswitch_key, row, sizeof row));
  }
  fhegpu_key* bootstrap_key = NULL;
  check(fhegpu_key_create(context, &set, FHEGPU_BOOTSTRAP_KEY, NULL, &bootstrap_key));
  for (int bit = 0; bit < TOY_LWE_DIMENSION; ++bit) {
    uint64_t ggsw[TOY_GGSW_WORDS];
    toy_ggsw(&client, bit, ggsw);
    check(fhegpu_key_import(bootstrap_key, ggsw, sizeof ggsw));
  }

  uint64_t successors[TOY_MESSAGES];
  for (int m = 0; m < TOY_MESSAGES; ++m) successors[m] = (m + 1) % TOY_MESSAGES;
  uint64_t table[TOY_GLWE_WORDS];
  check(fhegpu_lookup_table(&set, successors, TOY_MESSAGES, table, sizeof table));
  void* const device_table = uploaded(context, table, sizeof table);
  uint64_t lwe[TOY_LARGE_WORDS];
  toy_encrypt(&client, 6, lwe);
  void* const device_lwe = uploaded(context, lwe, sizeof lwe);

  /* Make a plan, ask for its scratch, and run it. This operation may write over its input. */
  fhegpu_plan* plan = NULL;
  check(fhegpu_plan_keyswitch_bootstrap(context, &set, 1, NULL, &plan));
  fhegpu_workspace workspace = {.scratch_bytes = fhegpu_plan_scratch_bytes(plan)};
  check(fhegpu_allocate(context, workspace.scratch_bytes, &workspace.scratch));
  check(fhegpu_keyswitch_bootstrap(
      plan, keyswitch_key, bootstrap_key, (fhegpu_input){.data = device_lwe, .bytes = sizeof lwe},
      (fhegpu_input){.data = device_table, .bytes = sizeof table},
      (fhegpu_output){.data = device_lwe, .bytes = sizeof lwe}, workspace));
  check(fhegpu_copy(context, lwe, device_lwe, sizeof lwe, workspace.stream));
  const int result = (int)toy_decrypt(&client, lwe);
  printf("6 + 1 = %d, by the %s bootstrap\n", result, fhegpu_plan_variant(plan));

  fhegpu_free(context, workspace.scratch);
  fhegpu_free(context, device_lwe);
  fhegpu_free(context, device_table);
  fhegpu_plan_destroy(plan);
  fhegpu_key_destroy(bootstrap_key);
  fhegpu_key_destroy(keyswitch_key);
  fhegpu_context_destroy(context);
  return result == 7 ? EXIT_SUCCESS : EXIT_FAILURE;
}
