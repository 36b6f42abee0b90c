//! A program in a file, and the options to build it with.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ferrocl::Toolchain;
use ferrocl::devices::target::Selection;
use ferrocl_abi::cpus::Architecture;
use ferrocl_abi::frame::MAX_GROUP_SIZE;
use ferrocl_abi::options::BuildOptions;
use ferrocl_abi::protocol::{CodeSettings, GenerateRequest, Listings, Module, Source, Tier};
use ferrocl_abi::signature::KernelSignature;
use ferrocl_abi::specialization::{GroupShape, Specialization};
use ferrocl_abi::target::{Target, Variant};

const SPIRV_MAGIC: u32 = 0x0723_0203;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(clap::Args)]
pub struct SourceFile {
    /// OpenCL C source, or a SPIR-V module
    pub file: PathBuf,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    macros: Vec<String>,
    /// Look for included files here, after the source's own folder
    #[arg(short = 'I', value_name = "FOLDER")]
    folders: Vec<String>,
    /// Options as clBuildProgram takes them, such as '-cl-std=CL3.0 -cl-mad-enable'
    #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    options: String,
}

/// The kernels to compile, and what for.
#[derive(clap::Args)]
pub struct UsualLaunch {
    /// Only this kernel; may be repeated
    #[arg(long, value_name = "NAME")]
    pub kernel: Vec<String>,
    /// The work-group size, such as 256 or 16x16 [default: any, with long rows]
    #[arg(long, value_name = "SIZE", value_parser = parse_group_size)]
    pub local: Option<[u32; 3]>,
    /// A variant such as avx2, or LLVM's name for a CPU [default: this machine]
    #[arg(long, value_name = "NAME", value_parser = parse_cpu)]
    cpu: Option<Target>,
}

impl UsualLaunch {
    pub fn target(&self) -> Result<Target> {
        self.cpu.clone().map_or_else(own_target, Ok)
    }
}

/// A built executable.
pub struct Program {
    pub toolchain: &'static Toolchain,
    pub module: Module,
}

impl SourceFile {
    /// Warnings go to the standard error stream.
    pub fn build(&self) -> Result<Program> {
        let name = self.file.display();
        let bytes = fs::read(&self.file).with_context(|| format!("cannot read {name}"))?;
        let mut options = BuildOptions::parse(&self.options)?;
        let source = if bytes.starts_with(&SPIRV_MAGIC.to_le_bytes()) {
            Source::Spirv { module: bytes.into(), constants: Vec::new() }
        } else {
            ensure!(!bytes.contains(&0), "{name} is neither SPIR-V nor text in UTF-8");
            let own = self.file.parent().map(|folder| folder.display().to_string());
            let folders = own.iter().chain(&self.folders).filter(|folder| !folder.is_empty());
            options.flags.extend(folders.map(|folder| format!("-I{folder}")));
            options.flags.extend(self.macros.iter().map(|definition| format!("-D{definition}")));
            let text = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes);
            let text = [self.line_directive().as_bytes(), text].concat();
            Source::OpenClC { text: text.into(), headers: Vec::new() }
        };

        Selection::current()?;
        let toolchain = Toolchain::current().context("ferrocl-compiler is not installed")?;
        let module = toolchain
            .compile(source, options, true)
            .map_err(|failure| anyhow::anyhow!("cannot build {name}\n{failure}"))?;
        eprint!("{}", module.log);
        Ok(Program { toolchain, module })
    }

    /// Makes messages and remarks name the file.
    fn line_directive(&self) -> String {
        let escaped = self.file.display().to_string().into_bytes().into_iter();
        format!("#line 1 \"{}\"\n", escaped.map(|byte| format!("\\{byte:03o}")).collect::<String>())
    }
}

impl Program {
    /// The kernels with these names, or with no names all of them.
    pub fn kernels(&self, names: &[String]) -> Result<Vec<&KernelSignature>> {
        let all = self.module.signature.as_ref().map_or(&[][..], |program| &program.kernels);
        ensure!(!all.is_empty(), "the program has no kernel");
        if names.is_empty() {
            return Ok(all.iter().collect());
        }
        let known = || all.iter().map(|kernel| kernel.name.as_str()).collect::<Vec<_>>().join(", ");
        let find = |name: &String| {
            let found = all.iter().find(|kernel| kernel.name == *name);
            found.with_context(|| format!("there is no kernel `{name}`, only {}", known()))
        };
        names.iter().map(find).collect()
    }

    /// For a usual launch: one with no offset, and with buffers that are distinct and not huge.
    pub fn usual_settings(
        &self,
        kernel: &KernelSignature,
        group: Option<[u32; 3]>,
    ) -> CodeSettings {
        // The driver cuts the range as it likes if the kernel cannot tell.
        let group = group.or(kernel.required_group_size).filter(|_| kernel.observes_groups);
        let specialization = Specialization {
            groups: group.map(GroupShape::Exact).unwrap_or_default(),
            small_ids: true,
            zero_offset: true,
            small_objects: true,
            exceeds_caches: false,
            disjoint: self
                .module
                .signature
                .as_ref()
                .is_some_and(|program| program.globals_bytes == 0),
            fixed: Vec::new(),
        };
        CodeSettings::new(Tier::Optimized, specialization)
    }

    /// The width and the listings of a kernel's code.
    pub fn listings(
        &self,
        kernel: &KernelSignature,
        target: &Target,
        settings: CodeSettings,
    ) -> Result<(u32, Listings)> {
        let code = self.toolchain.generate(GenerateRequest {
            ir: self.module.ir.clone(),
            kernel: kernel.clone(),
            target: target.clone(),
            settings,
            listings: true,
        })?;
        Ok((code.width, code.listings.context("the compiler gave no listings")?))
    }
}

pub fn own_target() -> Result<Target> {
    Ok(Selection::current()?.target.clone())
}

/// Reads the value of `--cpu`: a variant's name or LLVM's name for a CPU.
pub fn parse_cpu(name: &str) -> Result<Target, String> {
    let cpu =
        || Architecture::ALL.into_iter().find_map(|architecture| architecture.named_target(name));
    Variant::named(name).map(Variant::baseline_target).or_else(cpu).ok_or_else(|| {
        let variants = Variant::ALL.map(Variant::name).join(", ");
        format!("expected one of {variants}, or LLVM's name for a CPU, such as znver3")
    })
}

fn parse_group_size(text: &str) -> Result<[u32; 3], String> {
    let sizes: Option<Vec<u32>> = text.split(['x', ',']).map(|size| size.parse().ok()).collect();
    let mut sizes =
        sizes.filter(|sizes| sizes.len() <= 3).ok_or("expected a size such as 256 or 16x16")?;
    sizes.resize(3, 1);
    match sizes.iter().fold(1_u64, |items, &size| items.saturating_mul(size.into())) {
        1..=MAX_GROUP_SIZE => Ok([sizes[0], sizes[1], sizes[2]]),
        _ => Err(format!("a group has from 1 to {MAX_GROUP_SIZE} work-items")),
    }
}
