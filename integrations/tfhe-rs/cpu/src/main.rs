//! Times one classic bootstrap of the `tfhe` crate on one core, to compare with the `cpu` backend.
//! The README of the folder above has the commands.

use std::{env, process::ExitCode, time::Duration};

use cpu_time::ThreadTime;
use tfhe::core_crypto::prelude::*;

const USAGE: &str = "usage: fhegpu-tfhe-rs-cpu TORUS_BITS n k N BASE_LOG LEVELS RUNS";

/// Returns the least CPU time of `runs` bootstraps, each of which must decrypt to the right bit.
/// The keys have no noise, which does not change the time.
fn fastest_bootstrap<Word>([n, k, size, base_log, levels, runs]: [usize; 6]) -> Duration
where
    Word: UnsignedTorus + CastInto<usize> + Send + Sync,
{
    let noise = Gaussian::from_dispersion_parameter(StandardDev(0.0), 0.0);
    let modulus = CiphertextModulus::new_native();
    let (size, glwe_size) = (PolynomialSize(size), GlweSize(k + 1));
    let (base_log, levels) = (
        DecompositionBaseLog(base_log),
        DecompositionLevelCount(levels),
    );
    let mut seeder = new_seeder();
    let mut secrets = SecretRandomGenerator::<DefaultRandomGenerator>::new(seeder.seed());
    let mut masks =
        EncryptionRandomGenerator::<DefaultRandomGenerator>::new(seeder.seed(), seeder.as_mut());

    let small = LweSecretKey::<Vec<Word>>::generate_new_binary(LweDimension(n), &mut secrets);
    let large =
        GlweSecretKey::<Vec<Word>>::generate_new_binary(GlweDimension(k), size, &mut secrets);
    let coefficients = par_allocate_and_generate_new_lwe_bootstrap_key(
        &small, &large, base_log, levels, noise, modulus, &mut masks,
    );
    let mut key = FourierLweBootstrapKey::new(LweDimension(n), glwe_size, size, base_log, levels);
    convert_standard_lwe_bootstrap_key_to_fourier(&coefficients, &mut key);
    let large = large.into_lwe_secret_key();

    // A table of 1/8 everywhere maps the phases 1/8 and -1/8 to themselves.
    let eighth = Word::ONE << (Word::BITS - 3);
    let mut table = GlweCiphertext::new(Word::ZERO, glwe_size, size, modulus);
    table.get_mut_body().as_mut().fill(eighth);
    let mut output = LweCiphertext::new(Word::ZERO, large.lwe_dimension().to_lwe_size(), modulus);
    let fft = Fft::new(size);
    let fft = fft.as_view();
    let mut scratch = ComputationBuffers::new();
    scratch.resize(
        programmable_bootstrap_lwe_ciphertext_mem_optimized_requirement::<Word>(
            glwe_size, size, fft,
        )
        .unaligned_bytes_required(),
    );

    let time_one = |run: usize| {
        let phase = if run % 2 == 0 {
            eighth
        } else {
            eighth.wrapping_neg()
        };
        let input = allocate_and_encrypt_new_lwe_ciphertext(
            &small,
            Plaintext(phase),
            noise,
            modulus,
            &mut masks,
        );
        let start = ThreadTime::now();
        programmable_bootstrap_lwe_ciphertext_mem_optimized(
            &input,
            &mut output,
            &table,
            &key,
            fft,
            scratch.stack(),
        );
        let time = start.elapsed();
        let error = decrypt_lwe_ciphertext(&large, &output)
            .0
            .wrapping_sub(phase);
        assert!(
            error.min(error.wrapping_neg()) < eighth,
            "a bootstrap decrypted wrongly"
        );
        time
    };
    (0..runs).map(time_one).min().unwrap_or_default()
}

fn main() -> ExitCode {
    let numbers: Option<Vec<usize>> = env::args().skip(1).map(|word| word.parse().ok()).collect();
    let time = match numbers.as_deref() {
        Some(&[32, n, k, size, base_log, levels, runs]) if runs > 0 => {
            fastest_bootstrap::<u32>([n, k, size, base_log, levels, runs])
        }
        Some(&[64, n, k, size, base_log, levels, runs]) if runs > 0 => {
            fastest_bootstrap::<u64>([n, k, size, base_log, levels, runs])
        }
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    println!("{:.2} ms", time.as_secs_f64() * 1e3);
    ExitCode::SUCCESS
}
