//! The compiler behind the cache.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use blake3::Hash;
use ferrocl_abi::options::BuildOptions;
use ferrocl_abi::protocol::{
    Code, CodeSettings, CompileRequest, Dependency, GenerateRequest, LinkRequest, Module, Request,
    Response, Source,
};
use ferrocl_abi::signature::KernelSignature;
use ferrocl_abi::target::Target;
use serde::Serialize;

use super::cache::Cache;
use super::compiler::{Compiler, CompilerError, Limits, Urgency};
use crate::config::CONFIG;
use crate::devices::cpu::execution::ZeroedMemory;
use crate::devices::target::Selection;
use crate::devices::{features, installation};
use crate::process::{PerProcess, nanoseconds};

/// How long to wait for another process's result. That process may be stopped in a debugger.
const PATIENCE: Duration = Duration::from_secs(30);

/// A step of the compiler that gave no result.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{log}")]
pub struct BuildFailure {
    /// What the build log says of it.
    pub log: String,
}

impl From<CompilerError> for BuildFailure {
    fn from(error: CompilerError) -> Self {
        Self { log: format!("{}\n", error.to_string().trim_end()) }
    }
}

/// An executable's IR, hashed once for the keys of all its code.
pub struct Ir {
    bytes: Vec<u8>,
    hash: Hash,
    /// What the program's context wants zeroed. All code made from this IR does that.
    pub zeroed: ZeroedMemory,
}

impl Ir {
    /// Takes neutral IR as bitcode.
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { hash: blake3::hash(&bytes), bytes, zeroed: ZeroedMemory::default() }
    }

    /// The same IR, for a context that wants this memory zeroed.
    pub fn zeroing(self, zeroed: ZeroedMemory) -> Self {
        Self { zeroed, ..self }
    }

    /// The hash of the bitcode, which identifies the program.
    pub fn hash(&self) -> Hash {
        self.hash
    }

    /// The bitcode.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

/// One kernel as machine code of one kind.
#[derive(Clone, Copy)]
pub struct CodeOrder<'a> {
    /// The program.
    pub ir: &'a Ir,
    /// The kernel in it.
    pub kernel: &'a KernelSignature,
    /// The CPU to compile for.
    pub target: &'a Target,
    /// The tier, and what the code may assume.
    pub settings: &'a CodeSettings,
}

impl CodeOrder<'_> {
    fn settings_for_ir(&self) -> CodeSettings {
        CodeSettings { zeroes_private: self.ir.zeroed.private, ..self.settings.clone() }
    }

    /// What the compiler is asked for this code.
    pub(crate) fn request(&self) -> GenerateRequest {
        GenerateRequest {
            ir: self.ir.bytes().to_vec().into(),
            kernel: self.kernel.clone(),
            target: self.target.clone(),
            settings: self.settings_for_ir(),
            listings: false,
        }
    }
}

/// Machine code, and where it came from.
pub(crate) struct StoredCode {
    pub code: Code,
    /// A file with the code's object, if there is one that is safe to map.
    pub file: Option<PathBuf>,
    /// The nanoseconds that the compiler took.
    pub compile_time: u64,
    /// Whether it was compiled just now.
    pub is_fresh: bool,
}

/// The compiler and the cache of this process.
pub struct Toolchain {
    compiler: Compiler,
    cache: Option<Cache>,
    /// Tells this build of the driver and the compiler from others.
    build: Hash,
}

impl Toolchain {
    /// None if no compiler is installed.
    pub fn current() -> Option<&'static Self> {
        static CURRENT: PerProcess<Option<Toolchain>> = PerProcess::new();
        let open = || {
            let executable = Selection::current().ok()?.compiler()?;
            let files = [Some(executable), installation::own_file()];
            let stamps = files.map(|file| {
                let metadata = file?.metadata().ok()?;
                Some((metadata.len(), metadata.mtime(), metadata.mtime_nsec()))
            });
            Some(Toolchain {
                compiler: Compiler::new(
                    executable.into(),
                    Limits { time: CONFIG.jit.compiler_time, memory: CONFIG.jit.compiler_bytes },
                ),
                cache: Cache::open().ok(),
                build: hash_of(&(env!("CARGO_PKG_VERSION"), stamps)),
            })
        };
        CURRENT.get_or_init(open).as_ref()
    }

    /// Runs a front end. Relative paths start at the working directory.
    pub fn compile(
        &self,
        mut source: Source,
        options: BuildOptions,
        executable: bool,
    ) -> Result<Module, BuildFailure> {
        if let Source::OpenClC { text, .. } = &mut source
            && (options.has("-g") || CONFIG.jit.line_tables)
            && let Some(named) = self.name_after_file(text)
        {
            *text = named.into();
        }
        let path = std::env::current_dir().unwrap_or_else(|_| "/".into());
        let directory = path.as_os_str().as_bytes().to_vec().into();
        let language_features = features::language_features();
        // Otherwise the directory matters only through the dependencies, which are checked.
        let debugged_in = options.has("-g").then_some(&directory);
        let key =
            self.key("compile", (&source, &options, executable, &language_features, debugged_in));
        let request = CompileRequest { source, options, directory, executable, language_features };
        self.module(&key, &path, Request::Compile(request))
    }

    /// A debugger or a profiler shows only source that is in a file. Returns the text with a `#line` directive
    /// that names its copy in the cache.
    fn name_after_file(&self, text: &[u8]) -> Option<Vec<u8>> {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let path = self.cache.as_ref()?.put_source(text)?;
        let escape = |&byte: &u8| format!("\\{byte:03o}");
        let name: String = path.as_os_str().as_bytes().iter().map(escape).collect();
        Some([format!("#line 1 \"{name}\"\n").as_bytes(), text].concat())
    }

    /// Links objects and libraries.
    pub fn link(&self, request: LinkRequest) -> Result<Module, BuildFailure> {
        self.module(&self.key("link", &request), Path::new("/"), Request::Link(request))
    }

    /// Makes machine code, bypassing the cache.
    pub fn generate(&self, request: GenerateRequest) -> Result<Code, BuildFailure> {
        self.ask_for_code(request, Urgency::Needed)
    }

    fn ask_for_code(
        &self,
        request: GenerateRequest,
        urgency: Urgency,
    ) -> Result<Code, BuildFailure> {
        match self.compiler.ask(&Request::Generate(request), urgency)? {
            Response::Code(code) => Ok(code),
            other => Err(failure(other)),
        }
    }

    /// Finds machine code in the cache, or makes it and puts it there.
    pub(crate) fn code(&self, order: CodeOrder) -> Result<StoredCode, BuildFailure> {
        self.code_with_urgency(order, Urgency::Needed)
    }

    /// As [`Self::code`], for code that may be optional.
    pub(crate) fn code_with_urgency(
        &self,
        order: CodeOrder,
        urgency: Urgency,
    ) -> Result<StoredCode, BuildFailure> {
        let key = self.code_key(order);
        let find = || self.find_code(&key);
        self.find_or_make(&key, find, || {
            let start = nanoseconds();
            let mut code = self.ask_for_code(order.request(), urgency)?;
            let compile_time = nanoseconds() - start;
            let file = self.cache.as_ref().and_then(|cache| {
                let hash = cache.put_object(&code.object)?;
                let object = std::mem::take(&mut code.object);
                cache.put(&key, &(hash, &code, compile_time));
                code.object = object;
                cache.mappable_path(&hash)
            });
            Ok(StoredCode { code, file, compile_time, is_fresh: true })
        })
    }

    pub(crate) fn cached_code(&self, order: CodeOrder) -> Option<StoredCode> {
        self.find_code(&self.code_key(order))
    }

    pub(crate) fn cache(&self) -> Option<&Cache> {
        self.cache.as_ref()
    }

    fn find_code(&self, key: &Hash) -> Option<StoredCode> {
        let cache = self.cache.as_ref()?;
        let (hash, code, compile_time): (Hash, Code, u64) = cache.get(key)?;
        let code = Code { object: cache.get_object(&hash)?.into(), ..code };
        Some(StoredCode { code, file: cache.mappable_path(&hash), compile_time, is_fresh: false })
    }

    fn module(
        &self,
        key: &Hash,
        directory: &Path,
        request: Request,
    ) -> Result<Module, BuildFailure> {
        let find = || {
            let module: Module = self.cache.as_ref()?.get(key)?;
            module.dependencies.iter().all(|file| is_unchanged(file, directory)).then_some(module)
        };
        self.find_or_make(key, find, || match self.compiler.ask(&request, Urgency::Needed)? {
            Response::Module(module) => {
                if let Some(cache) = self.cache.as_ref().filter(|_| module.cacheable) {
                    cache.put(key, &module);
                }
                Ok(module)
            }
            other => Err(failure(other)),
        })
    }

    /// Of all the threads and processes that miss the same key, one makes the result.
    fn find_or_make<T>(
        &self,
        key: &Hash,
        find: impl Fn() -> Option<T>,
        make: impl FnOnce() -> Result<T, BuildFailure>,
    ) -> Result<T, BuildFailure> {
        if let Some(found) = find() {
            return Ok(found);
        }
        let _claim = self.cache.as_ref().and_then(|cache| cache.claim(key, PATIENCE));
        find().map_or_else(make, Ok)
    }

    fn code_key(&self, order: CodeOrder) -> Hash {
        self.key("generate", (order.ir.hash, order.kernel, order.target, order.settings_for_ir()))
    }

    /// The cache key for what one kind of step makes of these inputs.
    pub(crate) fn key(&self, step: &str, inputs: impl Serialize) -> Hash {
        hash_of(&(self.build, step, inputs))
    }
}

fn hash_of(value: &impl Serialize) -> Hash {
    blake3::hash(&postcard::to_stdvec(value).expect("plain data always has an encoding"))
}

fn is_unchanged(dependency: &Dependency, directory: &Path) -> bool {
    let path = directory.join(OsStr::from_bytes(&dependency.path));
    let contents = path.is_file().then(|| std::fs::read(&path).ok()).flatten();
    contents.map(|bytes| blake3::hash(&bytes)) == dependency.contents
}

fn failure(response: Response) -> BuildFailure {
    match response {
        Response::Failure { log } => BuildFailure { log },
        _ => BuildFailure { log: "error: the compiler answered another request\n".into() },
    }
}
