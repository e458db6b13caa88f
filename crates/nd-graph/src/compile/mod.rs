//! Compiled functions: trace once for each set of shapes, plan, and then run the plan.
//!
//! Planning is a row of passes, each linear in the steps: [`simplify`], [`absorb`], [`fuse`], [`bands`], and last the
//! lifetimes of a [`schedule`].

mod absorb;
mod bands;
mod constants;
mod fuse;
mod graph;
mod pack;
mod plan;
mod schedule;
mod simplify;

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use nd_index::{DType, Error, Result, Workspace};
use nd_tensor::Tensor;
use nd_tensor::trace::{Purpose, Recorder};

use self::constants::Constants;
pub use self::plan::{Plan, Profile};
use crate::tensors::{Structure, Tensors, fill, flatten};

/// The most plans that a function keeps.
const MAX_PLANS: usize = 64;
/// The allocator reuses buffers of fewer bytes than this well enough by itself.
const LARGE_BUFFERS: usize = 128 << 10;
/// The bytes that are kept for what kernels take for themselves, which would else push a buffer out.
const SCRATCH: usize = 1 << 20;

/// Returns `function`, compiled: it gives the same results to within rounding, with less work and memory.
///
/// The first [`call`](Compiled::call) with a set of shapes, dtypes, names and settings traces the function,
/// and later ones run the plan. So the function must be pure. What it captures is constant: weights, rates
/// and keys that change are arguments. It cannot read a value, or use a shape that depends on one.
#[doc(alias("jit", "SameDiff"))]
pub fn compile<A: Tensors, R: Tensors, F: Fn(&A) -> Result<R>>(function: F) -> Compiled<A, R, F> {
    Compiled {
        function,
        cache: Mutex::new(Cache::default()),
        constants: Constants::default(),
        takes: PhantomData,
    }
}

/// A function that has been compiled. Many threads may call it at once.
///
/// It keeps the 64 plans that were used last, and the buffers of a call for the next. To name the type,
/// compile a boxed function.
#[must_use = "it does nothing until it is called"]
pub struct Compiled<A, R, F = Box<dyn Fn(&A) -> Result<R> + Send + Sync>> {
    function: F,
    cache: Mutex<Cache<R>>,
    constants: Constants,
    takes: PhantomData<fn(&A)>,
}

struct Cache<R> {
    /// The last is the one that was used last.
    plans: Vec<(Structure, Arc<Traced<R>>)>,
    /// It keeps up to so many bytes.
    workspace: Option<(Arc<Workspace>, usize)>,
}

impl<R> Default for Cache<R> {
    fn default() -> Self {
        Self { plans: Vec::new(), workspace: None }
    }
}

struct Traced<R> {
    plan: Plan,
    /// The results' structure, with empty tensors.
    form: R,
}

impl<A: Tensors, R: Tensors, F: Fn(&A) -> Result<R>> Compiled<A, R, F> {
    /// Returns what the function makes of `arguments`, which may have any strides.
    ///
    /// Inside `grad` or another compiled function, one that is given or has captured a recording tensor is
    /// just called, and so becomes part of that.
    ///
    /// # Errors
    /// Fails when the function does, or reads a value. The message gives the line of the failed operation.
    pub fn call(&self, arguments: &A) -> Result<R> {
        let (tensors, structure) = flatten(arguments)?;
        match self.traced(arguments, &tensors, structure)? {
            Some(traced) => fill(&traced.form, self.run(&traced.plan, tensors, &mut || {})?),
            None => (self.function)(arguments),
        }
    }

    /// Returns the plan for the shapes and dtypes of `arguments`, without running it.
    ///
    /// # Errors
    /// Fails where tracing does, and when the function is given or has captured a recording tensor.
    pub fn plan(&self, arguments: &A) -> Result<Plan> {
        let (tensors, structure) = flatten(arguments)?;
        let traced = self.traced(arguments, &tensors, structure)?;
        let inline = || {
            Error::invalid(
                "plan",
                "there is none for recording tensors, on which the function runs inline",
            )
        };
        traced.map(|traced| traced.plan.clone()).ok_or_else(inline)
    }

    /// Runs the plan for `arguments` once, and returns how long each step took.
    ///
    /// # Errors
    /// Fails as [`plan`](Self::plan) and [`call`](Self::call) do.
    pub fn profile(&self, arguments: &A) -> Result<Profile> {
        let plan = self.plan(arguments)?;
        let (tensors, _) = flatten(arguments)?;
        Profile::of(&plan, |after_step| self.run(&plan, tensors, after_step))
    }

    fn cache(&self) -> MutexGuard<'_, Cache<R>> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the plan, unless the function must run inline. No lock is held while it is traced.
    fn traced(
        &self,
        arguments: &A,
        tensors: &[Tensor],
        structure: Structure,
    ) -> Result<Option<Arc<Traced<R>>>> {
        if tensors.iter().any(Tensor::is_recording) {
            return Ok(None);
        }
        if let Some(traced) = self.cache().find(&structure) {
            return Ok(Some(traced));
        }
        let recorder = Recorder::start(Purpose::Plan);
        let recording =
            tensors.iter().map(|tensor| recorder.argument(tensor)).collect::<Result<Vec<_>>>()?;
        let results = (self.function)(&fill(arguments, recording)?)?;
        let form = fill(&results, std::iter::repeat(Tensor::zeros([0], DType::Bool)?))?;
        let (tape, outputs) = recorder.finish(flatten(&results)?.0)?;
        let Some(plan) = Plan::new(tensors, tape, outputs, &self.constants)? else {
            return Ok(None);
        };
        Ok(Some(self.cache().insert(structure, Traced { plan, form })))
    }

    fn run(
        &self,
        plan: &Plan,
        arguments: Vec<Tensor>,
        after_step: &mut dyn FnMut(),
    ) -> Result<Vec<Tensor>> {
        if plan.buffer_bytes() < LARGE_BUFFERS || Workspace::current().is_some() {
            return plan.run(arguments, after_step);
        }
        let workspace = self.cache().workspace(plan.buffer_bytes().saturating_add(SCRATCH));
        let mut results = workspace.scope(|| plan.run(arguments, after_step))?;
        // A loop drops each call's results, and fresh pages would cost more than a cheap chain does.
        results.iter_mut().for_each(|result| result.free_into(&workspace));
        Ok(results)
    }
}

impl<R> Cache<R> {
    fn find(&mut self, structure: &Structure) -> Option<Arc<Traced<R>>> {
        let place = self.plans.iter().rposition(|(known, _)| known == structure)?;
        self.plans[place..].rotate_left(1);
        self.plans.last().map(|(_, traced)| traced.clone())
    }

    /// Keeps `traced`, unless another thread has been quicker, and returns the one that is kept.
    fn insert(&mut self, structure: Structure, traced: Traced<R>) -> Arc<Traced<R>> {
        self.find(&structure).unwrap_or_else(|| {
            if self.plans.len() == MAX_PLANS {
                self.plans.remove(0);
            }
            let traced = Arc::new(traced);
            self.plans.push((structure, traced.clone()));
            traced
        })
    }

    /// Returns a workspace that keeps at least `bytes`.
    fn workspace(&mut self, bytes: usize) -> Arc<Workspace> {
        self.workspace.take_if(|(_, cap)| *cap < bytes);
        self.workspace
            .get_or_insert_with(|| {
                (Arc::new(Workspace::with_cap(bytes).for_large_buffers()), bytes)
            })
            .0
            .clone()
    }
}

impl<A, R, F> fmt::Debug for Compiled<A, R, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiled").finish_non_exhaustive()
    }
}
