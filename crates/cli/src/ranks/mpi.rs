//! Ranks over MPI.
//!
//! Every exchange starts with a roll call, in which each rank says what it is about to do. A rank
//! that has failed answers the next roll call with its message instead, so all end with that message
//! and none waits for it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use ksub::distributed::{Error, Ranks, Recipients, Record, Result};
use mpi::Threading;
use mpi::collective::SystemOperation;
use mpi::environment::Universe;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Root, Source};

use crate::failure::{Failure, Outcome};

/// MPI counts items in 32 bits, so long buffers go in pieces.
const PIECE_ITEMS: usize = 1 << 26;

/// What a rank answers in a roll call.
#[derive(Clone, Copy)]
enum Intent {
    Sum,
    Gather,
    Finish,
    Refuse,
    Fail,
    Deny,
    Stop,
}

/// All ranks of the job.
#[derive(Clone)]
pub struct World(Arc<Link>);

struct Link {
    place: (usize, usize),
    /// Held for each exchange, so that one thread at a time calls MPI.
    universe: Mutex<Option<Universe>>,
    /// What a roll call found, after which there are no more.
    failure: OnceLock<Failure>,
    bytes: AtomicU64,
}

impl World {
    /// `None` for a process that was started alone. Only work that `is_shared` needs the others.
    pub fn join(is_shared: bool) -> Outcome<Option<Self>> {
        let launched =
            super::launcher::launched().filter(|_| is_shared || !super::launcher::is_srun());
        let Some((variable, size)) = launched else { return Ok(None) };
        let started = mpi::initialize_with_threading(Threading::Serialized)
            .filter(|(_, level)| *level >= Threading::Serialized);
        let (universe, _) = started.ok_or_else(|| {
            Failure::other("MPI could not be started for calls from several threads")
        })?;
        let place = (universe.world().rank() as usize, universe.world().size() as usize);
        if place.1 == 1 && is_shared {
            return Err(Failure::usage(format!(
                "{variable} is {size}, but MPI sees one rank; use the launcher of the MPI that ksub was built with, such as `srun --mpi=pmix`"
            )));
        }
        Ok(Some(Self(Arc::new(Link {
            place,
            universe: Mutex::new(Some(universe)),
            failure: OnceLock::new(),
            bytes: AtomicU64::new(0),
        }))))
    }

    pub fn ranks(&self) -> Arc<dyn Ranks> {
        self.0.clone()
    }

    /// The bytes that this rank has put into sums and gatherings.
    pub fn bytes_exchanged(&self) -> u64 {
        self.0.bytes.load(Ordering::Relaxed)
    }

    /// Ends the job with the first failure of any rank. `report` gets it before any rank can exit,
    /// which would make the launcher kill the others.
    pub fn finish(self, own: Outcome, report: impl FnOnce(&Outcome)) -> Outcome {
        let (mut universe, world) = self.0.lock();
        _ = match &own {
            Err(Failure::Failed { message, is_bad_input }) => self.0.roll_call(
                &world,
                if *is_bad_input { Intent::Refuse } else { Intent::Fail },
                0,
                message,
            ),
            Err(Failure::Unmet { message, .. }) => {
                self.0.roll_call(&world, Intent::Deny, 0, message)
            }
            Err(Failure::Interrupted(message)) => {
                self.0.roll_call(&world, Intent::Stop, 0, message)
            }
            _ => self.0.roll_call(&world, Intent::Finish, 0, ""),
        };
        let is_unmet = matches!(own, Err(Failure::Unmet { .. }));
        let outcome = self.0.failure.get().filter(|_| !is_unmet).cloned().map_or(own, Err);
        report(&outcome);
        world.barrier();
        drop(world);
        *universe = None;
        outcome
    }
}

impl Link {
    fn lock(&self) -> (MutexGuard<'_, Option<Universe>>, SimpleCommunicator) {
        (self.universe.lock().unwrap_or_else(PoisonError::into_inner), SimpleCommunicator::world())
    }

    /// Each rank's `length`, if all mean to do the same.
    fn roll_call(
        &self,
        world: &SimpleCommunicator,
        intent: Intent,
        length: usize,
        message: &str,
    ) -> Result<Vec<usize>> {
        if self.failure.get().is_some() {
            return Err(Error::Cancelled);
        }
        let mut answers = vec![0_u64; 2 * self.place.1];
        world.all_gather_into(
            &[intent as u64, length.max(message.len()) as u64][..],
            &mut answers[..],
        );
        let answers = answers.as_chunks::<2>().0;
        let has_failed = |answer: &[u64; 2]| answer[0] >= Intent::Refuse as u64;
        let failure = if let Some(rank) = answers.iter().position(has_failed) {
            let mut text = message.as_bytes().to_vec();
            text.resize(answers[rank][1] as usize, 0);
            world.process_at_rank(rank as i32).broadcast_into(&mut text[..]);
            let who = if answers.iter().all(has_failed) {
                String::new()
            } else {
                format!("rank {rank}: ")
            };
            let message = who + &String::from_utf8_lossy(&text);
            match answers[rank][0] {
                intent if intent == Intent::Stop as u64 => Failure::Interrupted(message),
                intent if intent == Intent::Deny as u64 => {
                    Failure::Unmet { message, report: Some(ksub::Fields::new()) }
                }
                intent => {
                    Failure::Failed { message, is_bad_input: intent == Intent::Refuse as u64 }
                }
            }
        } else if answers.iter().any(|answer| {
            answer[0] != answers[0][0] || (answer[0] == Intent::Sum as u64 && answer != &answers[0])
        }) {
            Failure::usage(
                "the ranks are not doing the same work; give all of them the same command, files and checkpoint",
            )
        } else {
            return Ok(answers.iter().map(|answer| answer[1] as usize).collect());
        };
        _ = self.failure.set(failure);
        Err(Error::Cancelled)
    }
}

impl Ranks for Link {
    fn place(&self) -> (usize, usize) {
        self.place
    }

    fn sum(&self, values: &mut [f64]) -> Result<()> {
        let (_turn, world) = self.lock();
        self.roll_call(&world, Intent::Sum, values.len(), "")?;
        self.bytes.fetch_add(size_of_val(values) as u64, Ordering::Relaxed);
        // An all-reduce need not give every rank the same rounding, and their models would drift apart.
        let first = world.process_at_rank(0);
        for piece in values.chunks_mut(PIECE_ITEMS) {
            match self.place.0 {
                0 => first.reduce_into_root(&piece.to_vec()[..], piece, SystemOperation::sum()),
                _ => first.reduce_into(piece, SystemOperation::sum()),
            }
            first.broadcast_into(piece);
        }
        Ok(())
    }

    fn gather(&self, own: Record, recipients: Recipients) -> Result<Vec<Record>> {
        let garbled = |error: postcard::Error| {
            Error::Compute(format!("a message between ranks is garbled: {error}"))
        };
        let mut bytes = postcard::to_allocvec(&own).map_err(garbled)?;
        let (_turn, world) = self.lock();
        let lengths = self.roll_call(&world, Intent::Gather, bytes.len(), "")?;
        self.bytes.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        if recipients == Recipients::First && self.place.0 > 0 {
            bytes.chunks(PIECE_ITEMS).for_each(|piece| world.process_at_rank(0).send(piece));
            return Ok(Vec::new());
        }
        let mut received = Vec::new();
        for (rank, length) in lengths.into_iter().enumerate() {
            let (is_own, sender) = (rank == self.place.0, world.process_at_rank(rank as i32));
            let mut message = if is_own { std::mem::take(&mut bytes) } else { vec![0_u8; length] };
            for piece in message.chunks_mut(PIECE_ITEMS) {
                match recipients {
                    Recipients::All => sender.broadcast_into(piece),
                    Recipients::First if is_own => {}
                    Recipients::First => _ = sender.receive_into(piece),
                }
            }
            received.push(postcard::from_bytes(&message));
        }
        received.into_iter().map(|record| record.map_err(garbled)).collect()
    }
}
