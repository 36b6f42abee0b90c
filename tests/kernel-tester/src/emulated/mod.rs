//! Compiles the written tests for aarch64, and runs that code under QEMU, without the driver.

mod image;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use ferrocl::Toolchain;
use ferrocl_abi::frame::ENTRY_PREFIX;
use ferrocl_abi::options::BuildOptions;
use ferrocl_abi::protocol::{CodeSettings, GenerateRequest, Module, Source, Tier};
use ferrocl_abi::signature::KernelSignature;
use ferrocl_abi::specialization::{GroupShape, SMALL_ID_LIMIT, Specialization};
use ferrocl_abi::target::Variant;
use tempfile::TempDir;

use crate::case::Case;
use crate::job::{Argument, Launch, Range};
use image::Image;

/// Where Debian's libc6-dev-arm64-cross puts the C library.
const LIBRARIES: &str = "/usr/aarch64-linux-gnu";

#[derive(clap::Args)]
pub struct Emulated {
    /// Files, or folders of them [default: tests/kernels]
    paths: Vec<PathBuf>,
}

struct Machine {
    toolchain: &'static Toolchain,
    folder: TempDir,
}

impl Emulated {
    pub fn run(&self) -> Result<()> {
        let machine = Machine::new()?;
        let cases = crate::files::load(&self.paths)?;
        let mut failed = 0;
        for (path, case) in &cases {
            if let Err(error) = machine.check(case) {
                println!("{} fails on aarch64: {error:#}", path.display());
                failed += 1;
            }
        }
        println!(
            "{} passed, {failed} failed, as general and as specialized code",
            cases.len() - failed
        );
        ensure!(failed == 0, "{failed} kernels failed");
        Ok(())
    }
}

impl Machine {
    fn new() -> Result<Self> {
        let toolchain = Toolchain::current().context("there is no compiler: run `cargo build`")?;
        let machine = Self { toolchain, folder: TempDir::with_prefix("ferrocl-test-")? };
        fs::write(machine.folder.path().join("launcher.c"), include_str!("launcher.c"))?;
        let build = ["--target=aarch64-linux-gnu", "-fuse-ld=lld", "launcher.c", "-o", "launcher"];
        machine.complete(Command::new("clang-22").args(build))?;
        Ok(machine)
    }

    fn complete(&self, command: &mut Command) -> Result<()> {
        let name = command.get_program().display().to_string();
        let status = command
            .current_dir(&self.folder)
            .status()
            .with_context(|| format!("cannot run {name}"))?;
        ensure!(status.success(), "{name} ended with {status}");
        Ok(())
    }

    fn check(&self, case: &Case) -> Result<()> {
        let source = Source::OpenClC {
            text: case.job.source.as_bytes().to_vec().into(),
            headers: Vec::new(),
        };
        let module =
            self.toolchain.compile(source, BuildOptions::parse(&case.job.options)?, true)?;
        for specialize in [|_: &Launch| Specialization::default(), all_that_holds] {
            let launches = case.job.launches.iter().map(with_local_size);
            let outputs = launches.map(|launch| self.launch(&module, &launch, specialize(&launch)));
            if let Some(difference) = case.difference(&outputs.collect::<Result<_>>()?) {
                bail!(difference);
            }
        }
        Ok(())
    }

    /// Gives what the buffers hold afterwards.
    fn launch(
        &self,
        module: &Module,
        launch: &Launch,
        specialization: Specialization,
    ) -> Result<Vec<Vec<u8>>> {
        let program = module.signature.as_ref().context("an executable has a signature")?;
        let kernel = program
            .kernels
            .iter()
            .find(|kernel| kernel.name == launch.kernel)
            .context("no such kernel")?;
        let initializer = KernelSignature::initializer();
        let range = Range { global: vec![1], ..Range::default() };
        let once = Launch { kernel: initializer.name.clone(), range, arguments: Vec::new() };
        let first =
            (program.globals_bytes > 0).then(|| (&initializer, &once, Specialization::default()));

        let mut image = Image::default();
        let globals = image.add_zeros(program.globals_bytes);
        let mut command = Command::new("timeout");
        command.args(["120", "qemu-aarch64", "-L", LIBRARIES, "launcher", "image"]);
        command.arg(image::ADDRESS.to_string());
        for (kernel, launch, specialization) in
            first.into_iter().chain([(kernel, launch, specialization)])
        {
            let code = self.toolchain.generate(GenerateRequest {
                ir: module.ir.clone(),
                kernel: kernel.clone(),
                target: Variant::Neon.baseline_target(),
                settings: CodeSettings::new(Tier::Optimized, specialization),
                listings: false,
            })?;
            let object = self.folder.path().join(format!("{}.so", kernel.name));
            fs::write(&object, &code.object)?;
            let call = image.add_launch(launch, kernel, code.memory, globals)?;
            command.arg(object).arg(format!("{ENTRY_PREFIX}{}", kernel.name));
            command.args(call.map(|number| number.to_string()));
            command.arg(u8::from(code.flushes_denormals).to_string());
        }

        let file = self.folder.path().join("image");
        fs::write(&file, &image.bytes)?;
        self.complete(&mut command)?;
        let after = fs::read(&file)?;
        Ok(image.buffers.into_iter().map(|place| after[place].to_vec()).collect())
    }
}

/// Where the test leaves the choice open, each row is a group.
fn with_local_size(launch: &Launch) -> Launch {
    let mut launch = launch.clone();
    if launch.range.local.is_empty() {
        launch.range.local = vec![launch.range.global[0]];
    }
    launch
}

fn all_that_holds(launch: &Launch) -> Specialization {
    let range = &launch.range;
    let local = [0, 1, 2].map(|d| range.local_size(d) as u64);
    Specialization {
        groups: match range.is_uniform() {
            true => GroupShape::Exact(local.map(|size| size as u32)),
            false => GroupShape::typical(local),
        },
        small_ids: (0..3)
            .all(|d| (range.global_offset(d) + range.global_size(d)) as u64 <= SMALL_ID_LIMIT),
        zero_offset: range.offset.iter().all(|&offset| offset == 0),
        small_objects: true,
        exceeds_caches: false,
        disjoint: !launch
            .arguments
            .iter()
            .any(|argument| matches!(argument, Argument::View { .. })),
        fixed: Vec::new(),
    }
}
