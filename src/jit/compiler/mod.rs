//! The client of the compiler: a few warm processes, each serving one request at a time.

mod process;
mod spawn;

use std::path::PathBuf;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use ferrocl_abi::protocol::{Request, Response};

use self::process::Process;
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

#[derive(Clone, Debug, thiserror::Error)]
pub enum CompilerError {
    #[error("error: cannot start the compiler, {}: {cause}", .executable.display())]
    Start { executable: PathBuf, cause: String },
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
    idle: Vec<Process>,
    /// How many more requests may be under way.
    vacancies: usize,
}

impl Compiler {
    /// Starts nothing yet.
    pub fn new(executable: PathBuf, limits: Limits) -> Self {
        // SAFETY: the query has no preconditions.
        let cpus = unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }.max(1) as usize;
        // One more than the CPUs, so that work in the background never holds up a build.
        let vacancies = (cpus + 1).min(MOST_PROCESSES);
        let pool = Mutex::new(Pool { idle: Vec::new(), vacancies });
        Self { executable, limits, pool, room: Condvar::new() }
    }

    pub fn ask(&self, request: &Request) -> Result<Response, CompilerError> {
        let mut pool = (self.room.wait_while(lock(&self.pool), |pool| pool.vacancies == 0))
            .unwrap_or_else(PoisonError::into_inner);
        pool.vacancies -= 1;
        let mut process = pool.idle.pop();
        drop(pool);

        let answer = self.ask_process(&mut process, request);

        let mut pool = lock(&self.pool);
        pool.vacancies += 1;
        if answer.is_ok() && pool.idle.len() < MOST_IDLE_PROCESSES {
            pool.idle.extend(process.filter(|process| process.served < REQUESTS_PER_PROCESS));
        }
        self.room.notify_one();
        answer
    }

    fn ask_process(
        &self,
        process: &mut Option<Process>,
        request: &Request,
    ) -> Result<Response, CompilerError> {
        if let Some(warm) = process {
            match warm.ask(request, self.limits) {
                // It was killed while idle, which is no fault of this request.
                Err(CompilerError::Ended { unread: true, .. }) => {}
                answer => return answer,
            }
        }
        process.insert(Process::start(&self.executable, self.limits)?).ask(request, self.limits)
    }
}
