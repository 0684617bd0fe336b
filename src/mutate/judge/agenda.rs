//! Shares tasks among threads so that all end at about the same time.

use std::{collections::BTreeMap, sync::Mutex};

use anyhow::Result;
use rayon::Scope;

/// Those that wait hold snapshots, so past this many they go first.
const MOST_WAITING: usize = 64;

/// A long task, with about how long it is.
pub type Long<T> = (u64, T);

struct Agenda<S, L> {
    short: std::vec::IntoIter<S>,
    /// By length, then by arrival.
    long: BTreeMap<(u64, usize), L>,
    arrivals: usize,
    error: Option<anyhow::Error>,
}

enum Task<S, L> {
    Short(S),
    Long(L),
}

struct Crew<'w, S, L> {
    agenda: Mutex<Agenda<S, L>>,
    start: &'w (dyn Fn(S) -> Result<Vec<Long<L>>> + Sync),
    finish: &'w (dyn Fn(L) -> Result<Option<Long<L>>> + Sync),
}

/// Starts the short tasks in order, and then the long ones that tasks leave, the longest first.
pub fn work_through<S: Send, L: Send>(
    short: Vec<S>,
    start: impl Fn(S) -> Result<Vec<Long<L>>> + Sync,
    finish: impl Fn(L) -> Result<Option<Long<L>>> + Sync,
) -> Result<()> {
    let count = short.len();
    let agenda = Agenda { short: short.into_iter(), long: BTreeMap::new(), arrivals: 0, error: None };
    let crew = Crew { agenda: Mutex::new(agenda), start: &start, finish: &finish };
    rayon::scope(|scope| crew.call_for(count, scope));
    crew.agenda.into_inner().expect("no task runs under the lock").error.map_or(Ok(()), Err)
}

impl<S: Send, L: Send> Crew<'_, S, L> {
    fn call_for<'s>(&'s self, tasks: usize, scope: &Scope<'s>) {
        (0..tasks).for_each(|_| scope.spawn(|scope| self.do_next(scope)));
    }

    fn do_next<'s>(&'s self, scope: &Scope<'s>) {
        let agenda = || self.agenda.lock().expect("no task runs under the lock");
        let next = agenda().next();
        let left = match next {
            Some(Task::Short(task)) => (self.start)(task),
            Some(Task::Long(task)) => (self.finish)(task).map(Vec::from_iter),
            None => return,
        };
        let added = agenda().add(left);
        self.call_for(added, scope);
    }
}

impl<S, L> Agenda<S, L> {
    fn next(&mut self) -> Option<Task<S, L>> {
        if self.error.is_some() {
            return None;
        }
        let short = if self.long.len() > MOST_WAITING { None } else { self.short.next() };
        short.map(Task::Short).or_else(|| self.long.pop_last().map(|(_, task)| Task::Long(task)))
    }

    /// Returns how many tasks that adds.
    fn add(&mut self, left: Result<Vec<Long<L>>>) -> usize {
        let tasks = left.map_err(|error| self.error.get_or_insert(error)).unwrap_or_default();
        let count = tasks.len();
        self.long.extend(tasks.into_iter().zip(self.arrivals..).map(|((length, task), at)| ((length, at), task)));
        self.arrivals += count;
        count
    }
}
