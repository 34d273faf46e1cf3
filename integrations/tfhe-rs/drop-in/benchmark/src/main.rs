//! Times TFHE-rs's GPU operations, and checks what TFHE-rs promises of them. Each command prints
//! rows of `set,case,streams,value,unit`, and panics if a result is wrong.

mod memory;
mod promises;
mod sets;
mod timings;

use std::process::ExitCode;

use sets::Set;

const USAGE: &str = "usage: benchmark latency|promises SET
       benchmark throughput SET STREAMS...
       benchmark keys|storage SET FILE
SET is 2_2 or 2_2-mb4. `keys` writes the FILE that `storage` reads.";

/// Returns nothing if the arguments are wrong.
fn run(arguments: &[String]) -> Option<()> {
    let [command, set, rest @ ..] = arguments else {
        return None;
    };
    let set = Set::named(set)?;
    match (command.as_str(), rest) {
        ("latency", []) => timings::latency(&set),
        ("promises", []) => promises::check(&set),
        ("keys", [file]) => timings::write_storage_keys(&set, file),
        ("storage", [file]) => timings::storage(&set, file),
        ("throughput", [_, ..]) => {
            let counts = rest
                .iter()
                .map(|text| text.parse().ok().filter(|&count| count > 0));
            timings::throughput(&set, &counts.collect::<Option<Vec<usize>>>()?);
        }
        _ => return None,
    }
    Some(())
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if run(&arguments).is_some() {
        return ExitCode::SUCCESS;
    }
    eprintln!("{USAGE}");
    ExitCode::from(2)
}
