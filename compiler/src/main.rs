//! The compiler process, which the driver starts.

use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    match arguments.as_slice() {
        [only] if only == "--serve" => {
            let Err(error) = ferrocl_compiler::serve::serve();
            eprintln!("ferrocl-compiler: {error}");
            ExitCode::FAILURE
        }
        [only] if only == "--version" => {
            println!("ferrocl-compiler {}", env!("CARGO_PKG_VERSION"));
            ExitCode::SUCCESS
        }
        _ => {
            eprintln!("The ferrocl driver starts this program. To compile a file, run `ferrocl`.");
            ExitCode::from(2)
        }
    }
}
