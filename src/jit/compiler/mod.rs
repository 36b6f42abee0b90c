//! The client of the compiler: a few warm processes, each serving one request at a time.

mod process;
mod spawn;

use std::path::PathBuf;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use ferrocl_abi::greeting::Greeting;
use ferrocl_abi::protocol::{Request, Response};

use self::process::Process;
use crate::process::ForkGuard;
use crate::sync::lock;

/// LLVM never frees some of what it allocates, so a process is replaced after this many requests.
const REQUESTS_PER_PROCESS: u32 = 2000;
const MOST_PROCESSES: usize = 16;
const MOST_IDLE_PROCESSES: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// For each request.
    pub time: Duration,
    /// In bytes, for each process.
    pub memory: u64,
}

/// How much a request matters.
#[derive(Clone, Copy)]
pub enum Urgency<'a> {
    /// A call of the application cannot return without the answer.
    Needed,
    /// The answer would make something faster. Whoever asks limits the number of such requests.
    Optional {
        /// Whether a launch is waiting for the answer.
        is_awaited: bool,
        /// Asked now and then. The request is abandoned once it returns false.
        is_wanted: &'a dyn Fn() -> bool,
    },
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum CompilerError {
    #[error("error: cannot start the compiler, {}: {cause}", .executable.display())]
    Start { executable: PathBuf, cause: String },
    #[error(
        "error: the driver is version {}, and {} is version {compiler}; if ferrocl was upgraded \
         while this program ran, start the program again",
        Greeting::current(),
        .executable.display()
    )]
    Mismatch { executable: PathBuf, compiler: String },
    #[error(
        "error: the compiler crashed, was killed, or is of an earlier release: {} did not greet \
         the driver",
        .0.display()
    )]
    Silent(PathBuf),
    #[error("error: the code is no longer wanted")]
    Abandoned,
    #[error(
        "error: the compiler passed its time limit of {} s, which FERROCL_COMPILER_SECONDS sets",
        .0.as_secs_f64()
    )]
    TimeLimit(Duration),
    #[error(
        "error: the compiler crashed, was killed, or passed its memory limit of {} MiB, which \
         FERROCL_COMPILER_MIB sets\n{last_words}",
        .memory_limit >> 20
    )]
    Ended { unread: bool, memory_limit: u64, last_words: String },
}

pub struct Compiler {
    executable: PathBuf,
    limits: Limits,
    pool: Mutex<Pool>,
    room: Condvar,
}

struct Pool {
    /// The one that served the latest needed request is last.
    idle: Vec<Process>,
    /// How many more needed requests may be under way.
    vacancies: usize,
}

impl Compiler {
    /// Starts nothing yet.
    pub fn new(executable: PathBuf, limits: Limits) -> Self {
        // SAFETY: the query has no preconditions.
        let cpus = unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }.max(1) as usize;
        let vacancies = (cpus + 1).min(MOST_PROCESSES);
        let pool = Mutex::new(Pool { idle: Vec::new(), vacancies });
        Self { executable, limits, pool, room: Condvar::new() }
    }

    pub fn ask(&self, request: &Request, urgency: Urgency) -> Result<Response, CompilerError> {
        let is_needed = matches!(urgency, Urgency::Needed);
        let mut process = ForkGuard::set_aside(|| self.take_process(urgency));
        let answer = self.ask_process(&mut process, request, urgency);

        let mut pool = lock(&self.pool);
        if let Some(process) =
            process.filter(|it| answer.is_ok() && it.served < REQUESTS_PER_PROCESS)
        {
            let place = if is_needed { pool.idle.len() } else { 0 };
            pool.idle.insert(place, process);
        }
        if pool.idle.len() > MOST_IDLE_PROCESSES {
            pool.idle.remove(0);
        }
        if is_needed {
            pool.vacancies += 1;
            self.room.notify_one();
        }
        answer
    }

    /// Returns a warm process, if one can be spared.
    fn take_process(&self, urgency: Urgency) -> Option<Process> {
        let mut pool = lock(&self.pool);
        let Urgency::Optional { is_awaited, .. } = urgency else {
            pool = (self.room.wait_while(pool, |pool| pool.vacancies == 0))
                .unwrap_or_else(PoisonError::into_inner);
            pool.vacancies -= 1;
            return pool.idle.pop();
        };
        // Work that nobody waits for leaves one process warm for the application's next build.
        (pool.idle.len() > usize::from(!is_awaited)).then(|| pool.idle.remove(0))
    }

    fn ask_process(
        &self,
        process: &mut Option<Process>,
        request: &Request,
        urgency: Urgency,
    ) -> Result<Response, CompilerError> {
        if let Some(warm) = process {
            match warm.ask(request, urgency) {
                // It was killed while idle, which is no fault of this request.
                Err(CompilerError::Ended { unread: true, .. }) => {}
                answer => return answer,
            }
        }
        process.insert(Process::start(&self.executable, self.limits)?).ask(request, urgency)
    }
}
