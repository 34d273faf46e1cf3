//! TFHE-rs's default classic and multi-bit sets, under fhegpu's names for them.

use tfhe::shortint::parameters::*;
use tfhe::shortint::PBSParameters;
use tfhe::{Config, ConfigBuilder};

pub struct Set {
    pub name: &'static str,
    pub blocks: PBSParameters,
    compression: CompressionParameters,
    squashing: NoiseSquashingParameters,
    squashed_compression: NoiseSquashingCompressionParameters,
}

impl Set {
    pub fn named(name: &str) -> Option<Self> {
        let classic = Self {
            name: "2_2",
            blocks: PARAM_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128.into(),
            compression: COMP_PARAM_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128,
            squashing: NOISE_SQUASHING_PARAM_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128,
            squashed_compression:
                NOISE_SQUASHING_COMP_PARAM_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128,
        };
        let multi_bit = Self {
            name: "2_2-mb4",
            blocks: PARAM_GPU_MULTI_BIT_GROUP_4_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128.into(),
            compression: COMP_PARAM_GPU_MULTI_BIT_GROUP_4_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128,
            squashing: NOISE_SQUASHING_PARAM_GPU_MULTI_BIT_GROUP_4_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128,
            squashed_compression: NOISE_SQUASHING_COMP_PARAM_GPU_MULTI_BIT_GROUP_4_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128,
        };
        [classic, multi_bit]
            .into_iter()
            .find(|set| set.name == name)
    }

    /// Returns a configuration with only the keys of arithmetic.
    pub fn for_arithmetic(&self) -> ConfigBuilder {
        ConfigBuilder::with_custom_parameters(self.blocks).use_dedicated_oprf_key(false)
    }

    /// Returns a configuration that also has the keys of compression and squashing, which take
    /// gigabytes.
    pub fn for_storage(&self) -> Config {
        self.for_arithmetic()
            .enable_compression(self.compression)
            .enable_noise_squashing(self.squashing)
            .enable_noise_squashing_compression(self.squashed_compression)
            .build()
    }

    pub fn print_row(&self, case: &str, streams: usize, value: f64, unit: &str) {
        println!("{},{case},{streams},{value:.3},{unit}", self.name);
    }
}
