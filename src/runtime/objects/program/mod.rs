//! Programs: where they came from, and what has been built of them for each device.

mod executable;
pub mod spirv;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

use ferrocl_abi::binary::{Binary, Contents};
use ferrocl_abi::options::{BuildOptions, CREATE_LIBRARY};
use ferrocl_abi::protocol::{LinkRequest, Module, Source};

pub(crate) use self::executable::Blocks;
pub use self::executable::{Executable, KernelCode};
use super::context::Context;
use crate::devices::Device;
use crate::jit::ahead_of_time::fitting_code;
use crate::jit::toolchain::{BuildFailure, Ir, Toolchain};
use crate::object::{Object, Ref};
use crate::sync::lock;
use crate::tools;

/// What a program was created from.
pub enum Origin {
    /// OpenCL C.
    Source(Vec<u8>),
    /// A SPIR-V module.
    Spirv {
        /// Its bytes.
        module: Vec<u8>,
        /// The specialization constants that have been set, by their ids.
        constants: Mutex<BTreeMap<u32, Vec<u8>>>,
    },
    /// A binary for each device.
    Binary,
    /// Other programs.
    Link,
}

/// How a build stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    /// None has been started.
    #[default]
    None,
    /// It is running.
    InProgress,
    /// It has ended with an error.
    Failed,
    /// It has given a product.
    Succeeded,
}

/// The latest build for one device.
#[derive(Clone, Default)]
pub struct Build {
    /// How it stands.
    pub status: Status,
    /// As the application gave them.
    pub options: Vec<u8>,
    /// What the compiler had to say.
    pub log: String,
    /// What it gave, or what the program's binary holds.
    pub product: Option<Arc<Product>>,
}

/// What a build gives, or a binary holds.
pub struct Product {
    /// Its neutral IR.
    pub ir: Arc<Ir>,
    /// What it can be used for.
    pub kind: ProductKind,
    binary: OnceLock<Vec<u8>>,
}

/// What a product can be used for.
pub enum ProductKind {
    /// It can be linked.
    Object,
    /// It is several objects, and can be linked.
    Library,
    /// Its kernels can run.
    Executable(Executable),
}

/// Why a program was not built.
#[derive(Clone, Debug, thiserror::Error)]
pub enum BuildError {
    /// Another build has not ended.
    #[error("the program is being built already")]
    InProgress,
    /// So many of its kernels are alive.
    #[error("{0} kernels of the program have not been released")]
    HasKernels(usize),
    /// The driver is installed alone.
    #[error("ferrocl-compiler is not installed")]
    NoCompiler,
    /// The compiler refused it.
    #[error("{}", .0.log.trim_end())]
    Failed(#[from] BuildFailure),
}

/// A product, with the log of its making.
type Built = Result<(Arc<Product>, String), BuildFailure>;

/// A program object.
pub struct Program {
    /// The context that it belongs to.
    pub context: Ref<Context>,
    /// The devices that it can be built for.
    pub devices: Vec<Ref<Device>>,
    /// What it was created from.
    pub origin: Origin,
    /// One for each device.
    builds: Mutex<Vec<Build>>,
    /// Each kernel object holds a clone.
    attached: Arc<()>,
}

impl Product {
    fn new(binary: Binary, context: &Context, device: &Device) -> Self {
        let ir = Arc::new(Ir::new(binary.ir.into_vec()).zeroing(context.zeroed));
        let kind = match binary.contents {
            Contents::Object => ProductKind::Object,
            Contents::Library => ProductKind::Library,
            Contents::Executable(signature) => ProductKind::Executable(Executable::new(
                &ir,
                signature,
                fitting_code(binary.code, binary.generator, device.selection),
                device.selection,
            )),
        };
        Self { ir, kind, binary: OnceLock::new() }
    }

    /// `binary` is what `bytes` decode to.
    pub fn from_binary(
        binary: Binary,
        bytes: &[u8],
        context: &Context,
        device: &Device,
    ) -> Arc<Self> {
        let product = Self { binary: bytes.to_vec().into(), ..Self::new(binary, context, device) };
        if let Some(tools) = tools::tools() {
            tools.note_binary(&product.ir, bytes);
        }
        Arc::new(product)
    }

    /// Compiles nothing, and is the same each time.
    pub fn binary(&self) -> &[u8] {
        self.binary.get_or_init(|| {
            let contents = match &self.kind {
                ProductKind::Object => Contents::Object,
                ProductKind::Library => Contents::Library,
                ProductKind::Executable(executable) => Contents::Executable(executable.signature()),
            };
            Binary::new(contents, self.ir.bytes().to_vec().into()).encode()
        })
    }

    /// The product as an executable, if it is one.
    pub fn executable(&self) -> Option<&Executable> {
        match &self.kind {
            ProductKind::Executable(executable) => Some(executable),
            _ => None,
        }
    }
}

impl Build {
    /// The executable, if the build has succeeded and gave one.
    pub fn executable(&self) -> Option<&Executable> {
        self.product.as_ref().filter(|_| self.status == Status::Succeeded)?.executable()
    }
}

impl Program {
    /// A program that has not been built.
    pub fn new(context: Ref<Context>, devices: Vec<Ref<Device>>, origin: Origin) -> Ref<Self> {
        let builds = Mutex::new(vec![Build::default(); devices.len()]);
        Object::new(Self { context, devices, origin, builds, attached: Arc::default() })
    }

    /// A program with one product for each device.
    pub fn from_binaries(
        context: Ref<Context>,
        devices: Vec<Ref<Device>>,
        products: Vec<Arc<Product>>,
    ) -> Ref<Self> {
        let program = Self::new(context, devices, Origin::Binary);
        for (build, product) in lock(&program.builds).iter_mut().zip(products) {
            build.product = Some(product);
        }
        program
    }

    /// The place in [`Self::devices`] of this device, or of the nearest that it is a part of.
    pub fn device_index(&self, device: &Ref<Device>) -> Option<usize> {
        self.serving_indices(device).next()
    }

    /// The places of this device and of those that it is a part of, the nearest first.
    #[inline]
    pub fn serving_indices(&self, device: &Ref<Device>) -> impl Iterator<Item = usize> {
        Device::lineage(device).filter_map(|part| self.devices.iter().position(|own| own == part))
    }

    /// The place of the build that a device uses: with none of its own, that of its parent.
    pub fn build_index(&self, device: &Ref<Device>) -> Option<usize> {
        let is_built = |&index: &usize| {
            self.with_builds(|builds| {
                builds[index].status != Status::None || builds[index].product.is_some()
            })
        };
        self.serving_indices(device).find(is_built).or_else(|| self.device_index(device))
    }

    /// One for each device.
    pub fn with_builds<T>(&self, read: impl FnOnce(&[Build]) -> T) -> T {
        read(&lock(&self.builds))
    }

    /// Adds what went wrong in making a kernel's code, since the build log is where people look.
    #[cold]
    pub(crate) fn add_to_log(&self, failure: &BuildFailure) {
        for build in lock(&self.builds).iter_mut().filter(|it| !it.log.contains(&failure.log)) {
            build.log += &failure.log;
        }
    }

    /// While the result lives, the program cannot be built again.
    pub(crate) fn attach(&self) -> Arc<()> {
        Arc::clone(&self.attached)
    }

    /// Makes an executable for the devices with these indices.
    pub fn build(
        &self,
        devices: &[usize],
        text: &[u8],
        options: &BuildOptions,
    ) -> Result<(), BuildError> {
        if let Some(source) = self.source(Vec::new()) {
            let toolchain = Toolchain::current().ok_or(BuildError::NoCompiler)?;
            return self.run(devices, text, || {
                let compile = |source| toolchain.compile(source, options.clone(), true);
                self.compile_source(source, text, compile)
            });
        }
        let finish = |&device: &usize| {
            let loaded = self.with_builds(|builds| builds[device].product.clone());
            self.run(&[device], text, || self.finish_binary(loaded, options))
        };
        devices.iter().map(finish).fold(Ok(()), Result::and)
    }

    /// Makes an object. The program must have source or SPIR-V.
    pub fn compile(
        &self,
        devices: &[usize],
        text: &[u8],
        options: &BuildOptions,
        headers: Vec<(String, Vec<u8>)>,
    ) -> Result<(), BuildError> {
        let toolchain = Toolchain::current().ok_or(BuildError::NoCompiler)?;
        self.run(devices, text, || {
            let source =
                self.source(headers).ok_or_else(|| failure("the program has no source"))?;
            let compile = |source| toolchain.compile(source, options.clone(), false);
            self.compile_source(source, text, compile)
        })
    }

    /// `parts` has the objects and libraries for each device. One that has none gets nothing.
    pub fn link(
        &self,
        parts: &[Vec<Arc<Product>>],
        text: &[u8],
        options: &BuildOptions,
    ) -> Result<(), BuildError> {
        (parts.iter().enumerate().filter(|(_, parts)| !parts.is_empty()))
            .map(|(device, parts)| self.run(&[device], text, || self.link_products(parts, options)))
            .fold(Ok(()), Result::and)
    }

    /// Notes a build that could not start because of its options.
    pub fn refuse(&self, devices: &[usize], text: &[u8], reason: &str) -> Result<(), BuildError> {
        match self.run(devices, text, || Err(failure(reason))) {
            Err(BuildError::Failed(_)) => Ok(()),
            other => other,
        }
    }

    fn run(
        &self,
        devices: &[usize],
        options: &[u8],
        make: impl FnOnce() -> Built,
    ) -> Result<(), BuildError> {
        let mut builds = lock(&self.builds);
        if devices.iter().any(|&device| builds[device].status == Status::InProgress) {
            return Err(BuildError::InProgress);
        }
        if let kernels @ 1.. = Arc::strong_count(&self.attached) - 1 {
            return Err(BuildError::HasKernels(kernels));
        }
        devices.iter().for_each(|&device| builds[device].status = Status::InProgress);
        drop(builds);

        let span = tracing::info_span!("build");
        let built = make();
        drop(span);
        built
            .iter()
            .filter_map(|(product, _)| product.executable())
            .for_each(Executable::note_built);

        let mut builds = lock(&self.builds);
        for &device in devices {
            let loaded =
                builds[device].product.take().filter(|_| matches!(self.origin, Origin::Binary));
            let (status, product, log) = match built.clone() {
                Ok((product, log)) => (Status::Succeeded, Some(product), log),
                Err(failure) => (Status::Failed, loaded, failure.log),
            };
            builds[device] = Build { status, options: options.into(), log, product };
        }
        Ok(built.map(drop)?)
    }

    fn source(&self, headers: Vec<(String, Vec<u8>)>) -> Option<Source> {
        match &self.origin {
            Origin::Source(text) => Some(Source::OpenClC {
                text: text.clone().into(),
                headers: headers.into_iter().map(|(name, text)| (name, text.into())).collect(),
            }),
            Origin::Spirv { module, constants } => Some(Source::Spirv {
                module: module.clone().into(),
                constants: lock(constants)
                    .iter()
                    .map(|(&id, it)| (id, it.clone().into()))
                    .collect(),
            }),
            Origin::Binary | Origin::Link => None,
        }
    }

    fn compile_source(
        &self,
        source: Source,
        options: &[u8],
        compile: impl FnOnce(Source) -> Result<Module, BuildFailure>,
    ) -> Built {
        let module = match tools::tools() {
            Some(tools) => tools.compile(source, options, compile),
            None => compile(source),
        };
        Ok(self.product_of(module?, Contents::Object))
    }

    fn finish_binary(&self, loaded: Option<Arc<Product>>, options: &BuildOptions) -> Built {
        let loaded = loaded.ok_or_else(|| failure("the program has no binary"))?;
        let Some(executable) = loaded.executable() else {
            return self.link_products(&[loaded], options);
        };
        executable.prepare()?;
        Ok((loaded, String::new()))
    }

    fn link_products(&self, inputs: &[Arc<Product>], options: &BuildOptions) -> Built {
        let toolchain =
            Toolchain::current().ok_or_else(|| failure("linking needs ferrocl-compiler"))?;
        let module = toolchain.link(LinkRequest {
            modules: inputs.iter().map(|input| input.ir.bytes().to_vec().into()).collect(),
            options: options.clone(),
            executable: !options.has(CREATE_LIBRARY),
        });
        if let Some(tools) = tools::tools() {
            tools.note_link(inputs.iter().map(|input| &*input.ir), &options.flags, &module);
        }
        Ok(self.product_of(module?, Contents::Library))
    }

    /// `otherwise` is what the module is if it is no executable.
    fn product_of(&self, module: Module, otherwise: Contents) -> (Arc<Product>, String) {
        let contents = module.signature.map_or(otherwise, Contents::Executable);
        let binary = Binary::new(contents, module.ir);
        (Arc::new(Product::new(binary, &self.context, &self.devices[0])), module.log)
    }
}

fn failure(reason: &str) -> BuildFailure {
    BuildFailure { log: format!("error: {reason}\n") }
}
