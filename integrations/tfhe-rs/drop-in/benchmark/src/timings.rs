//! The timed cases. All are on 64-bit integers, and every last result is decrypted and checked.

use std::fs::File;
use std::io::{BufReader, BufWriter, Write};
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use tfhe::core_crypto::gpu::CudaStreams;
use tfhe::integer::gpu::ciphertext::CudaUnsignedRadixCiphertext;
use tfhe::integer::RadixClientKey;
use tfhe::prelude::*;
use tfhe::safe_serialization::{safe_deserialize, safe_serialize};
use tfhe::{
    set_server_key, unset_server_key, ClientKey, CompressedCiphertextList,
    CompressedCiphertextListBuilder, CompressedServerKey, CompressedSquashedNoiseCiphertextList,
    CudaServerKey, FheUint64, GpuIndex, SquashedNoiseFheUint,
};

use crate::memory;
use crate::sets::Set;

const A: u64 = 0x9e37_79b9_7f4a_7c15;
const B: u64 = 0x0000_0001_2345_6789;
const AMOUNT: u64 = 1_000_003;
const MOST_KEY_BYTES: u64 = 1 << 33;

/// Loads a server key on GPU 0, and sets it for this thread.
fn use_key(compressed: &CompressedServerKey) -> CudaServerKey {
    let server = compressed.decompress_to_specific_gpu(GpuIndex::new(0));
    set_server_key(server.clone());
    server
}

fn use_new_keys(set: &Set) -> (ClientKey, CudaServerKey) {
    let client = ClientKey::generate(set.for_arithmetic());
    let server = use_key(&CompressedServerKey::new(&client));
    (client, server)
}

fn encrypt(value: u64, client: &ClientKey) -> FheUint64 {
    let mut encrypted = FheUint64::encrypt(value, client);
    encrypted.move_to_current_device();
    encrypted
}

fn decrypt(value: &FheUint64, client: &ClientKey) -> u64 {
    value.decrypt(client)
}

/// Moves an amount between two balances, or nothing if the sender has too little.
fn transfer(sender: &FheUint64, receiver: &FheUint64, amount: &FheUint64) -> [FheUint64; 2] {
    let nothing = FheUint64::encrypt_trivial(0u64);
    let moved = sender.ge(amount).select(amount, &nothing);
    [sender - &moved, receiver + &moved]
}

/// Prints the median time of at least three runs and half a second, after one run that is not
/// timed, and returns the last result. TFHE-rs's operations return when the GPU has finished.
fn time<T>(set: &Set, case: &str, operation: impl Fn() -> T) -> T {
    let mut result = operation();
    let mut times: Vec<Duration> = Vec::new();
    while times.len() < 3 || times.iter().sum::<Duration>() < Duration::from_millis(500) {
        let start = Instant::now();
        result = operation();
        times.push(start.elapsed());
    }
    times.sort();
    set.print_row(case, 1, times[times.len() / 2].as_secs_f64() * 1e3, "ms");
    result
}

pub fn latency(set: &Set) {
    let (client, _server) = use_new_keys(set);
    let [a, b, places] = [A, B, 13].map(|value| encrypt(value, &client));
    let check = |case: &str, operation: &dyn Fn() -> FheUint64, expected: u64| {
        assert_eq!(
            decrypt(&time(set, case, operation), &client),
            expected,
            "{case}"
        );
    };
    check("and", &|| &a & &b, A & B);
    check("add", &|| &a + &b, A.wrapping_add(B));
    assert!(time(set, "greater", || a.gt(&b)).decrypt(&client));
    check("max", &|| a.max(&b), A);
    check("mul", &|| &a * &b, A.wrapping_mul(B));
    check("shift", &|| &a << &places, A << 13);
    check("div", &|| &a / &b, A / B);
    let memory = memory::on_gpu().outside_pool;
    time_aes(set, &client);
    set.print_row("memory outside the pool", 1, memory, "MB");
}

/// Times one block of AES-128 after its key schedule. Only the integer layer has that operation.
fn time_aes(set: &Set, client: &ClientKey) {
    // This is the example of FIPS 197, appendix C.1.
    const KEY: u128 = 0x0001_0203_0405_0607_0809_0a0b_0c0d_0e0f;
    const PLAINTEXT: u128 = 0x0011_2233_4455_6677_8899_aabb_ccdd_eeff;
    const CIPHERTEXT: u128 = 0x69c4_e0d8_6a7b_0430_d8cd_b780_70b4_c55a;
    const PARALLEL_S_BOXES: usize = 16;

    let streams = CudaStreams::new_single_gpu(GpuIndex::new(0));
    let integer_client: &tfhe::integer::ClientKey = client.as_ref();
    let bits = RadixClientKey::from((integer_client.clone(), 1));
    let server = tfhe::integer::gpu::CudaServerKey::new(&bits, &streams);
    let [key, plaintext] = [KEY, PLAINTEXT].map(|value| {
        let encrypted = bits.encrypt_u128_for_aes_ctr(value);
        CudaUnsignedRadixCiphertext::from_radix_ciphertext(&encrypted, &streams)
    });
    let round_keys = server.key_expansion(&key, &streams);
    let block = time(set, "AES-128", || {
        server.aes_encrypt(&plaintext, &round_keys, 0, 1, PARALLEL_S_BOXES, &streams)
    });
    let decrypted = bits.decrypt_u128_from_aes_ctr(&block.to_radix_ciphertext(&streams), 1);
    assert_eq!(decrypted, [CIPHERTEXT]);
}

/// Writes the keys that `storage` needs to a file. Making them takes about a minute.
pub fn write_storage_keys(set: &Set, path: &str) {
    let client = ClientKey::generate(set.for_storage());
    let server = CompressedServerKey::new(&client);
    let mut file = BufWriter::new(File::create(path).expect(path));
    safe_serialize(&client, &mut file, MOST_KEY_BYTES).expect(path);
    safe_serialize(&server, &mut file, MOST_KEY_BYTES).expect(path);
    file.flush().expect(path);
}

/// Times what a server does with values that it keeps compressed: a transfer, and the squash that
/// prepares one value for decryption by several parties.
pub fn storage(set: &Set, path: &str) {
    let mut file = BufReader::new(File::open(path).expect(path));
    let client: ClientKey = safe_deserialize(&mut file, MOST_KEY_BYTES).expect(path);
    use_key(&safe_deserialize(&mut file, MOST_KEY_BYTES).expect(path));
    let compress = |values: &[FheUint64]| {
        let mut builder = CompressedCiphertextListBuilder::new();
        builder.extend(values.iter().cloned()).build().unwrap()
    };
    let decompress = |list: &CompressedCiphertextList, index: usize| -> FheUint64 {
        list.get(index).unwrap().unwrap()
    };
    let stored = compress(&[A, B, AMOUNT].map(|value| encrypt(value, &client)));

    let balances = time(set, "stored transfer", || {
        let [sender, receiver, amount] = [0, 1, 2].map(|index| decompress(&stored, index));
        compress(&transfer(&sender, &receiver, &amount))
    });
    let decrypted = [0, 1].map(|index| decrypt(&decompress(&balances, index), &client));
    assert_eq!(decrypted, [A - AMOUNT, B + AMOUNT]);

    let list = time(set, "stored squash", || {
        let squashed = decompress(&stored, 0).squash_noise().unwrap();
        let mut builder = CompressedSquashedNoiseCiphertextList::builder();
        builder.push(squashed).build().unwrap()
    });
    let squashed: SquashedNoiseFheUint = list.get(0).unwrap().unwrap();
    let decrypted: u64 = squashed.decrypt(&client);
    assert_eq!(decrypted, A);
    let memory = memory::on_gpu().outside_pool;
    set.print_row("the same with all keys", 1, memory, "MB");
}

/// Prints the additions and the transfers a second, for each number of streams. A stream is a
/// thread with a clone of the server key, which runs one operation after another.
pub fn throughput(set: &Set, stream_counts: &[usize]) {
    let (client, server) = use_new_keys(set);
    type Operation = fn(&[FheUint64; 3]) -> FheUint64;
    let add: Operation = |[a, b, _]| a + b;
    let new_receiver: Operation = |[a, b, amount]| {
        let [_, receiver] = transfer(a, b, amount);
        receiver
    };
    let cases = [
        ("additions", add, 256, A + B),
        ("transfers", new_receiver, 96, B + AMOUNT),
    ];

    for (case, operation, total, expected) in cases {
        for &streams in stream_counts {
            let rounds = usize::div_ceil(total, streams).max(4);
            // The barrier parts the set-up, with one operation, from the timed rounds, and those
            // from the checks.
            let barrier = Barrier::new(streams + 1);
            let run_stream = || {
                set_server_key(server.clone());
                let operands = [A, B, AMOUNT].map(|value| encrypt(value, &client));
                let mut result = operation(&operands);
                barrier.wait();
                for _ in 0..rounds {
                    result = operation(&operands);
                }
                barrier.wait();
                assert_eq!(decrypt(&result, &client), expected, "{case}");
                // A scope does not wait for its threads' locals, which CUDA must outlive.
                unset_server_key();
            };
            let elapsed = thread::scope(|scope| {
                for _ in 0..streams {
                    scope.spawn(run_stream);
                }
                barrier.wait();
                let start = Instant::now();
                barrier.wait();
                start.elapsed()
            });
            let rate = (streams * rounds) as f64 / elapsed.as_secs_f64();
            set.print_row(case, streams, rate, "/s");
        }
    }
}
