//! Checks what TFHE-rs's GPU backend promises beside right results, and what the drop-in must
//! therefore keep.

use std::thread;

use tfhe::core_crypto::gpu::CudaStreams;
use tfhe::integer::gpu::ciphertext::CudaUnsignedRadixCiphertext;
use tfhe::integer::gpu::CudaServerKey;
use tfhe::integer::{ClientKey, CompressedServerKey, IntegerCiphertext, RadixCiphertext};
use tfhe::shortint::parameters::*;
use tfhe::shortint::{Ciphertext, PBSParameters};
use tfhe::GpuIndex;

use crate::memory;
use crate::sets::Set;

pub fn check(set: &Set) {
    check_same_words(set);
    check_changes_of_key(set);
    check_unusual_shape(set);
}

fn new_streams() -> CudaStreams {
    CudaStreams::new_single_gpu(GpuIndex::new(0))
}

/// Returns x & x for each block x, which is one batch of keyswitches and bootstraps.
fn refreshed(blocks: &[Ciphertext], server: &CudaServerKey) -> Vec<Ciphertext> {
    let streams = new_streams();
    let integer = RadixCiphertext::from(blocks.to_vec());
    let on_gpu = CudaUnsignedRadixCiphertext::from_radix_ciphertext(&integer, &streams);
    let result = server.bitand(&on_gpu, &on_gpu, &streams);
    result.to_radix_ciphertext(&streams).blocks().to_vec()
}

/// An output's words depend neither on its batch nor on what other threads run meanwhile.
fn check_same_words(set: &Set) {
    const BATCHES: [usize; 12] = [1, 2, 5, 16, 32, 33, 66, 67, 133, 265, 529, 1500];
    let client = ClientKey::new(set.blocks);
    let server = CudaServerKey::new(&client, &new_streams());
    let blocks: Vec<Ciphertext> = (0..1500).map(|i| client.encrypt_one_block(i % 4)).collect();
    let expected = refreshed(&blocks, &server);
    for (i, block) in (0..).zip(&expected) {
        assert_eq!(client.decrypt_one_block(block), i % 4);
    }

    let check_batch = |batch: usize| {
        let first = blocks.len() - batch;
        let found = refreshed(&blocks[first..], &server);
        assert!(
            found == expected[first..],
            "a batch of {batch} gives other words"
        );
    };
    BATCHES.into_iter().for_each(check_batch);
    thread::scope(|scope| {
        for batch in BATCHES.into_iter().cycle().take(48) {
            scope.spawn(move || (0..3).for_each(|_| check_batch(batch)));
        }
    });
    set.print_row(
        "batches with the same words",
        48,
        BATCHES.len() as f64,
        "sizes",
    );
}

/// Returns the set with a small key of 16 bits, whose keys are quick to make. It is not secure.
fn with_short_key(set: &Set) -> PBSParameters {
    let mut blocks = set.blocks;
    match &mut blocks {
        PBSParameters::PBS(classic) => classic.lwe_dimension = LweDimension(16),
        PBSParameters::MultiBitPBS(multi_bit) => multi_bit.lwe_dimension = LweDimension(16),
    }
    blocks
}

/// Loads a server key, uses it once, and drops it.
fn check_one_use(client: &ClientKey, compressed: &CompressedServerKey) {
    let server = CudaServerKey::decompress_from_cpu(compressed, &new_streams());
    let messages = [0, 1, 1, 0, 1, 0, 0, 1];
    let results = refreshed(&messages.map(|m| client.encrypt_one_block(m)), &server);
    let decrypted: Vec<u64> = results
        .iter()
        .map(|r| client.decrypt_one_block(r))
        .collect();
    assert_eq!(decrypted, messages);
}

/// A new key takes the address of the one before it. It must be the one that is used, and the old
/// one must leave nothing behind.
fn check_changes_of_key(set: &Set) {
    const CHANGES: usize = 1000;
    // Each key takes over 1 MB, so that keeping even one in 50 would exceed this.
    const MOST_GROWTH_MB: f64 = 20.0;
    let keys = [(); 2].map(|()| {
        let client = ClientKey::new(with_short_key(set));
        let server = CompressedServerKey::new_radix_compressed_server_key(&client);
        (client, server)
    });
    let memory_after = |changes: usize| {
        for (client, server) in keys.iter().cycle().take(changes) {
            check_one_use(client, server);
        }
        [memory::on_gpu().total, memory::on_host()]
    };
    let before = memory_after(50);
    let after = memory_after(CHANGES);
    for (place, growth) in [
        ("GPU", after[0] - before[0]),
        ("host", after[1] - before[1]),
    ] {
        set.print_row(
            &format!("growth on the {place} in {CHANGES} changes of key"),
            1,
            growth,
            "MB",
        );
        assert!(growth < MOST_GROWTH_MB);
    }
}

/// fhegpu takes a GLWE dimension of at most 8, so with 9 the drop-in runs TFHE-rs's own kernels.
fn check_unusual_shape(set: &Set) {
    let mut blocks = with_short_key(set);
    macro_rules! reshape {
        ($parameters:expr) => {{
            $parameters.glwe_dimension = GlweDimension(9);
            $parameters.polynomial_size = PolynomialSize(512);
        }};
    }
    match &mut blocks {
        PBSParameters::PBS(classic) => reshape!(classic),
        PBSParameters::MultiBitPBS(multi_bit) => reshape!(multi_bit),
    }
    let client = ClientKey::new(blocks);
    check_one_use(
        &client,
        &CompressedServerKey::new_radix_compressed_server_key(&client),
    );
}
