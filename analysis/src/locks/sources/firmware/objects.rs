//! The sums for one mutex or semaphore.

use super::tasks::{NameId, Tasks};
use crate::locks::model::{
    Charge, Group, Kind, LockName, MutexProtocol, MutexType, PriorityInversion, Process,
};
use crate::locks::sources::sums::LockSums;
use tracekit_core::locks::CondvarStats;
use tracekit_core::recorder::ObjectKind;

pub struct Object {
    pub kind: ObjectKind,
    /// The tasks that have taken it and not given it back, and since when if that was seen.
    pub holders: Vec<(u64, Option<u64>)>,
    pub last_taker: Option<u64>,
    /// The task that gave it before its first use, and whether that task then took it itself.
    pub first_giver: Option<u64>,
    pub is_self_served: bool,
    /// How often it was given by a task that had taken it, and by anyone else.
    pub returns: u64,
    pub signals: u64,
    pub has_unseen_holds: bool,
    pub sums: LockSums<NameId>,
    pub inversions: Vec<PriorityInversion>,
}

impl Object {
    pub fn new(kind: ObjectKind) -> Self {
        let (holders, last_taker, returns, signals, has_unseen_holds, inversions) = Default::default();
        Self {
            kind,
            holders,
            last_taker,
            first_giver: None,
            is_self_served: false,
            returns,
            signals,
            has_unseen_holds,
            sums: LockSums::new(0),
            inversions,
        }
    }

    pub fn only_holder(&self) -> Option<u64> {
        if let [(task, _)] = self.holders[..] { Some(task) } else { None }
    }

    /// A semaphore is a lock unless it is mostly given by others than those who take it.
    pub fn is_lock(&self) -> bool {
        self.kind == ObjectKind::Mutex
            || self.returns >= self.signals
                && (self.returns > 0 || self.is_self_served && !self.inversions.is_empty())
    }

    pub fn add_inversion(&mut self, new: PriorityInversion) {
        let is_alike = |own: &&mut PriorityInversion| {
            [&own.waiter, &own.holder, &own.preempted].map(|task| &task.name)
                == [&new.waiter, &new.holder, &new.preempted].map(|task| &task.name)
        };
        match self.inversions.iter_mut().find(is_alike) {
            Some(own) => own.add(&new),
            None => self.inversions.push(new),
        }
    }

    /// Adds an object that had the same name.
    pub fn merge(&mut self, other: Self) {
        (self.returns, self.signals) = (self.returns + other.returns, self.signals + other.signals);
        self.has_unseen_holds |= other.has_unseen_holds;
        self.sums.merge(&other.sums);
        other.inversions.into_iter().for_each(|inversion| self.add_inversion(inversion));
    }

    pub fn add_to(self, process: &mut Process, name: String, tasks: &Tasks) {
        let kind = match self.kind {
            ObjectKind::Mutex => Kind::Mutex(MutexType::Normal, MutexProtocol::Inherit),
            _ => Kind::Semaphore,
        };
        let is_lock = self.is_lock();
        let mut lock = self.sums.into_group(LockName::Own(name.clone()), kind, |task| tasks.stack(task));
        (lock.has_only_waits, lock.has_unseen_holds) = (false, self.has_unseen_holds);
        if is_lock {
            lock.stats.id = process.locks.len() as u64 + 1;
            process.locks.push(lock);
            let named = |inversion| PriorityInversion { lock: name.clone(), ..inversion };
            return process.priority_inversions.extend(self.inversions.into_iter().map(named));
        }
        let (mut stats, waited) = (
            CondvarStats::default(),
            lock.waiters.iter().fold(Charge::default(), |mut sum, own| {
                sum.add(own);
                sum
            }),
        );
        (stats.id, stats.lifetimes) = (process.idle.len() as u64 + 1, lock.stats.lifetimes);
        (stats.waits, stats.wait_ns, stats.wait_max_ns) = (waited.count, waited.wait_ns, waited.wait_max_ns);
        (stats.timeouts, stats.signals) = (lock.stats.timeouts, self.signals + self.returns);
        let idle = Group::of_waits(lock.name, kind, stats);
        process.idle.push(Group {
            holders: lock.holders,
            waiters: lock.waiters,
            has_only_waits: false,
            ..idle
        });
    }
}
