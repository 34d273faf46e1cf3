// A sealed-bid auction as one circuit: it finds the largest of 16 encrypted bids and its bidder,
// and reveals nothing about the others. It runs on a GPU if there is one.

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <random>

#include <fhegpu/circuit.hpp>

#include "open_context.hpp"
#include "toy_integers.hpp"
#include "toy_keys.hpp"

namespace {

constexpr size_t kBidders = 16;
constexpr uint32_t kBidBits = 64;
constexpr uint32_t kBidderBits = 4;

struct Offer {
  fhegpu::Wires bid;
  fhegpu::Wires bidder;
};

/// Returns the higher offer, or the first of two equal ones.
Offer higher(fhegpu::Builder& builder, const Offer& a, const Offer& b) {
  const fhegpu::Wires b_wins = builder.apply(FHEGPU_LESS, kBidBits, {a.bid, b.bid});
  return {builder.apply(FHEGPU_SELECT, kBidBits, {b.bid, a.bid, b_wins}),
          builder.apply(FHEGPU_SELECT, kBidderBits, {b.bidder, a.bidder, b_wins})};
}

/// Returns the circuit from all bids to the winning bid and its bidder. It is a knockout
/// tournament, and the builder puts the matches of each stage into the same rounds.
fhegpu::Builder auction(const fhegpu_parameter_set& set) {
  fhegpu::Builder builder(set);
  std::vector<Offer> offers;
  offers.reserve(2 * kBidders - 1);
  for (size_t bidder = 0; bidder < kBidders; ++bidder) {
    offers.push_back({builder.input_integer("bid " + std::to_string(bidder), kBidBits),
                      builder.constant_integer(bidder, kBidderBits)});
  }
  for (size_t i = 0; i + 1 < offers.size(); i += 2)
    offers.push_back(higher(builder, offers[i], offers[i + 1]));
  builder.output(offers.back().bid);
  builder.output(offers.back().bidder);
  return builder;
}

/// Runs the auction under encryption, and returns whether it found the right winner.
bool run_auction(const std::vector<uint64_t>& bids) {
  toy_client client{};
  toy_draw_secrets(&client);
  const fhegpu::Context context = open_context();
  const ToyKeys keys(context, client);

  const fhegpu::BuiltCircuitPlan plan(context, auction(toy_parameters()), 1);
  std::cout << plan.size().bootstraps << " bootstraps in " << plan.size().rounds << " rounds\n";

  std::vector<uint64_t> encrypted;
  for (const uint64_t bid : bids) encrypt_integer(client, bid, encrypted);
  const fhegpu::Buffer<uint64_t> inputs(context, encrypted);
  fhegpu::Buffer<uint64_t> outputs(context, plan.size().output_blocks * TOY_LARGE_WORDS);
  fhegpu::Buffer<std::byte> scratch(context, plan.scratch_bytes());
  plan.run(keys.keyswitch, keys.bootstrap, inputs, outputs, scratch);

  const std::vector<uint64_t> results = outputs.download();
  const uint64_t bid = decrypt_integer(client, std::span(results).first(kIntegerWords));
  const uint64_t bidder = decrypt_integer(client, std::span(results).subspan(kIntegerWords));
  std::cout << "bidder " << bidder << " wins with " << bid << "\n";
  const auto best = std::ranges::max_element(bids);
  return bid == *best && bidder == static_cast<uint64_t>(best - bids.begin());
}

}  // namespace

int main() {
  try {
    std::vector<uint64_t> bids(kBidders);
    std::ranges::generate(bids, std::mt19937_64(std::random_device{}()));
    return run_auction(bids) ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return EXIT_FAILURE;
  }
}
