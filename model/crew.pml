/*
 * The crew of internal/crew, under a Pool or a joining call. Names follow the Go code.
 * One step is one atomic operation or one critical section there.
 *
 * Checked:
 *   - Shutdown, or the join, returns; and only when every accepted task has run once
 *     and every worker has gone.
 *   - When nothing can move but slow tasks, no task waits beside a free place.
 *   - No more tasks run than there are seats.
 *   - holds never leaves 0, Alive reaches 0 once, and no worker is woken twice or
 *     after it was dismissed. No hold, seat or place is left at the end.
 *
 * Sizes and features:
 *   LIMIT, TASKS  places, and tasks submitted
 *   POLL          workers may poll
 *   DIE           a task may end its goroutine
 *   LINGER        parked workers may be sent away at any time
 *   RETRY         one try may be refused; its task is paused, and then due. With SHARED it may be cancelled
 *   NESTED        one more task is submitted with a running task's context
 *   SHARED        others use the gate, and may keep it once no task is left to run
 *   SEATS         a Cap with this many shared seats
 *   OWN           the crew has a seat of its own too, and another crew may keep the shared one
 *   SKIP          one queued future is skipped out of turn, and leaves a stale entry
 *   WAIT          a task of another user has the only place, and awaits a future. The seat is taken at first
 *   CALL          a joining call that may be stopped, in place of a Pool
 *   LAUNCH        that call has all its tasks from the start, polls while its first worker runs, and is not stopped
 *
 * Each NO_ switch removes a step of the protocol.
 */

#define WORKERS (LIMIT + 1)
#define NONE    WORKERS
#define COMING  1
#define POLLING 2

/* Worker.seated */
#define ON_OWN    1
#define ON_SHARED 2

/* In the cap's line, the worker that Send starts. */
#define SINGLE (WORKERS + 1)

/* The work. queue.pml shows that a queue may be taken for a count. */
byte queued, accepted, finished, inTask;
bool inMu, closed, stopped;
byte dead;   /* entries in the queue that have been claimed */
short stale; /* Pool.stale, which follows dead a step behind */
#ifdef NO_STALE_COUNT
#define live (queued > 0)
#else
#define live (queued > stale)
#endif
bool refused, paused, due;
#define backlog (due || live)
#define ready ((due || queued > 0 && live) && !stopped)

/* The crew. */
byte state, holds = 1, alive = 1, next = NONE;
byte idle[WORKERS], idles;
bool halted, done;

/*
 * Crew.asks only rises, so it would have no end of states. Instead each process has a
 * bit: in readers while it has read asks, and in outdated once asks has changed since.
 */
short readers, outdated;
#define MINE (1 << _pid)

/* The workers. A slot stands for a new worker each time it is used. */
bool used[WORKERS];
bool wake[WORKERS];      /* w.wake != nil */
bool granted[WORKERS];   /* a goroutine was started, or w.wake holds a value */
bool dismissed[WORKERS]; /* w.wake is closed */

/* The gate, whose line has at most one request of this crew that cannot borrow. */
#ifdef WAIT
#define FOREIGN 1 /* places, and seats, that others have at first */
#else
#define FOREIGN 0
#endif
byte running = FOREIGN, line = NONE;

#ifdef SEATS
/* The cap. Its line has at most the coming worker and the single one. */
#ifdef OWN
byte own = 1, seats = 1;
bool elsewhere = true; /* another crew has a shared seat */
#else
#define own       0
#define elsewhere 0
byte seats = FOREIGN;
#endif
byte seatLine[2] = NONE;
byte seated[WORKERS];
bool sent; /* the single worker has been granted its seat */
#endif

#if WORKERS == 2
#define freeSlot (used[0] -> (used[1] -> NONE : 1) : 0)
#else
#define freeSlot (used[0] -> (used[1] -> (used[2] -> NONE : 2) : 1) : 0)
#endif

#ifdef OWN
#define USABLE (SEATS + 1 - elsewhere)
#elif defined(SEATS)
#define USABLE SEATS
#else
#define USABLE LIMIT
#endif

inline aliveDone() {
	alive--;
	if
	:: alive == 0 -> assert(!done); done = true
	:: else
	fi
}

inline dismissOldest() {
	dismissed[idle[0]] = true;
	idles--;
	for (w : 1 .. idles) { idle[w - 1] = idle[w] }
	idle[idles] = 0;
	w = 0
}

inline park(x) {
	idle[idles] = x;
	idles++
}

inline drop() {
	if
	:: d_step { holds > 1 -> holds-- }
	:: d_step { holds <= 1 -> assert(holds == 1); holds = 0 }
		d_step {
#ifndef NO_DISMISS
			do
			:: idles > 0 -> dismissOldest()
			:: else -> break
			od;
#endif
			aliveDone()
		}
	fi
}

#ifdef SEATS
/* seat.Granted asks for the place under the cap's lock, so this is part of one step. */
inline seat(x) {
	seats++;
	if
	:: x == SINGLE -> sent = true
	:: else -> assert(line == NONE); seated[x] = ON_SHARED; line = x
	fi
}

inline askForSeat(x) {
	if
	:: seats < SEATS -> seat(x)
	:: else -> seatLine[seatLine[0] != NONE] = x
	fi
}

inline leaveSeatLine(x) {
	seatLine[0] = (seatLine[0] == x -> seatLine[1] : seatLine[0]);
	seatLine[1] = NONE
}

#define inSeatLine(x) (seatLine[0] == x || seatLine[1] == x)

inline releaseSeat() {
#ifdef NO_CHAIN_UNDER_LOCK
	d_step { seats--; heir = seatLine[0]; leaveSeatLine(heir) }
	d_step {
#else
	d_step {
		seats--; heir = seatLine[0]; leaveSeatLine(heir);
#endif
		if
		:: heir != NONE -> seat(heir)
		:: else
		fi;
		heir = 0
	}
}

/* Worker.unseat. It sets flag if the crew's own seat has come free. */
inline unseat(x, flag) {
	if
#ifdef OWN
	:: d_step { seated[x] == ON_OWN -> seated[x] = 0; own++; flag = true }
#endif
	:: d_step { seated[x] == ON_SHARED -> seated[x] = 0 }
		releaseSeat()
	fi
}
#endif

/* Crew.withdraw sets won if it called a worker off. */
inline withdraw() {
	if
	:: !(state & COMING)
	:: state & COMING ->
		w = next;
		if
#ifdef SEATS
		:: d_step { w != NONE && inSeatLine(w) -> leaveSeatLine(w); won = true }
		:: w == NONE || !inSeatLine(w) ->
#else
		::
#endif
			if
			:: d_step { w == NONE || line != w -> w = 0 }
			:: d_step { w != NONE && line == w -> line = NONE; won = true }
#if defined(SEATS) && !defined(NO_SEAT_RETURN)
				unseat(w, won)
#endif
			fi
		fi;
		if
		:: !won
		:: d_step {
				won ->
				if
#ifndef NO_REPARK
				:: wake[w] -> park(w)
#endif
				:: else -> used[w] = wake[w]
				fi;
				w = 0
			}
			state = state & ~COMING;
			drop()
		fi
	fi
}

/* Worker.request */
inline request() {
#ifdef SEATS
	if
#ifdef OWN
	:: d_step { own > 0 -> own--; seated[next] = ON_OWN }
		d_step { assert(line == NONE); line = next }
#endif
	:: own == 0 -> d_step { askForSeat(next) }
	fi
#else
	d_step { assert(line == NONE); line = next }
#endif
}

#if (defined(OWN) || defined(WAIT)) && !defined(NO_ASKS_CHECK)
#define ASKS
#endif

/* Crew.summon sets again if it won the coming bit. The caller has cleared again. */
inline summon() {
	do
	:: state != 0 -> break
	:: d_step { state == 0 -> state = COMING; again = true; assert(holds > 0); holds++ }
		d_step {
			idles > 0 || freeSlot != NONE ->
#ifdef ASKS
			readers = readers | MINE;
#endif
			if
			:: idles > 0 -> idles--; next = idle[idles]; idle[idles] = 0
			:: else -> next = freeSlot; used[next] = true
			fi
		}
		request();
#if defined(CALL) && !defined(NO_HALTED_CHECK)
		if
		:: halted -> withdraw(); won = false; break
		:: else
		fi;
#endif
#ifdef ASKS
		if
		:: d_step { !(outdated & MINE) -> readers = readers & ~MINE }
			break
		:: d_step { outdated & MINE -> readers = readers & ~MINE; outdated = outdated & ~MINE }
			withdraw();
			if
			:: d_step { won -> won = false }
			:: !won -> break
			fi
		fi
#else
		break
#endif
	od;
	skip
}

/* Crew.Recheck, if again is set. */
inline callOff() {
	do
	:: !again -> break
	:: d_step { again && backlog -> again = false }
	:: again && !backlog ->
		withdraw();
		if
#ifndef NO_RECHECK_LOOK
		:: d_step { won && backlog -> won = false; again = false }
			summon()
		:: d_step { !(won && backlog) -> won = false; again = false }
#else
		:: d_step { won = false; again = false }
#endif
		fi
	od;
	skip
}

/* A request may have gone in line after the last task had left. Only a gate or a cap that others use can keep it there. */
inline recheck() {
#if (defined(SHARED) || defined(OWN)) && !defined(NO_RECHECK)
	callOff()
#else
	again = false
#endif
}

inline nudge() {
	summon();
	recheck()
}

inline relay() {
	if
	:: backlog -> nudge()
	:: else
	fi
}

inline resummon() {
	outdated = readers;
	withdraw();
	if
	:: d_step { won -> won = false }
		relay()
	:: !won
	fi
}

inline withdrawUnlessReady() {
	if
	:: d_step { ready -> wanted = true }
	:: !ready ->
#ifndef NO_WITHDRAW
		again = true;
		callOff()
#endif
	fi
}

inline lastLook() {
	if
#ifndef NO_LAST_LOOK
	:: ready -> nudge()
#endif
	:: else
	fi
}

#define LOCALS byte w, heir; bool won, again

active [WORKERS] proctype worker() {
	LOCALS;
	bool held, wanted, dying, freed;
#define me _pid

end:	do
	:: d_step {
			dismissed[me] -> assert(!granted[me]);
			dismissed[me] = false; wake[me] = false; used[me] = false;
			aliveDone()
		}
	:: d_step {
			granted[me] -> granted[me] = false; held = true;
#ifndef NO_CLEAR_COMING
			state = state & ~COMING
#endif
		}

		/* runner.Serve */
		do
		:: stopped -> break
		:: queued == 0 && !due -> break
#ifdef POLL
		:: queued == 0 ->
			if
			:: state & POLLING -> break
			:: d_step { !(state & POLLING) -> state = state | POLLING }
				/* What it sees is out of date once it clears the bit, so either outcome may follow. */
#ifndef NO_CLEAR_POLLING
				state = state & ~POLLING;
#endif
				if
				:: skip
				:: break
				fi
			fi
#endif
#if defined(SKIP) || defined(WAIT)
		:: d_step { dead > 0 -> dead--; queued-- }
			stale--;
			if
			:: skip
			:: break
			fi
#endif
		::
			if
			:: d_step { queued > dead -> queued--; inTask++; assert(inTask <= USABLE) }
#ifdef RETRY
			:: d_step { due -> due = false; inTask++ }
#ifndef NO_PAUSE_HOLD
				drop()
#endif
#endif
			fi;
#ifndef NO_RECRUIT_NEXT
			relay();
#endif
			/* The task, which is quick or outlasts all else. */
			if
			:: skip
			:: true -> atomic { timeout -> assert(queued == dead && !due || stopped || inTask == LIMIT || inTask == USABLE) }
			fi;
			if
			:: d_step { inTask--; finished++ }
#ifdef DIE
			:: d_step { inTask--; finished++; dying = true }
				break
#endif
#ifdef RETRY
			:: d_step {
					!refused -> refused = true; paused = true; inTask--;
#ifndef NO_PAUSE_HOLD
					holds++
#endif
				}
#endif
			fi;
			/* Place.Next may take the place away. */
			if
			:: skip
			:: d_step { running--; held = false }
				break
			fi
		od;

		/* Worker.Leave */
		withdrawUnlessReady();
		d_step { running = running - held; held = false }
#ifdef SEATS
		unseat(me, freed);
#endif
#ifdef OWN
		if
		:: d_step { freed -> freed = false }
#ifndef NO_OWN_RESUMMON
			resummon()
#endif
		:: !freed
		fi;
#endif
		d_step {
#ifdef CALL
			wake[me] = !dying && wanted;
#else
			wake[me] = !dying;
#endif
			if
			:: wake[me] -> park(me)
			:: else
			fi;
			dying = false;
			wanted = false
		}
		lastLook();
		drop();
		d_step {
			if
			:: !wake[me] -> used[me] = false; aliveDone()
			:: else
			fi
		}
	od
}

#ifdef WAIT
bool lent; /* the single worker has been sent, and has not left */
bool recalled;

/* Async and Wait by a task that has a place but no seat. */
active proctype waiter() {
	LOCALS;
	if
	:: closed
	:: d_step { !closed && !inMu -> inMu = true; accepted++; queued++ }
		nudge();
		inMu = false;

		/* Crew.Send */
		d_step { assert(holds > 0); holds++; alive++; lent = true }
		if
		:: true -> !lent
		:: recalled = true /* Its context ends: Crew.Recall. */
		fi
	fi;
	/* A borrower that outlives its lender keeps the place. */
	d_step { !lent -> running-- }
}

/* The worker that Send starts. It has the only place, so no other can claim the future. */
active proctype single() {
	LOCALS;
	bool wanted;
	/* Worker.awaitSeat */
end:	d_step { lent -> askForSeat(SINGLE) }
#ifndef NO_SEAT_RESUMMON
	if
	:: sent
	:: !sent -> resummon()
	fi;
#endif
	if
	:: d_step { recalled && !sent -> leaveSeatLine(SINGLE) }
	:: d_step { sent -> dead++; inTask++; assert(inTask <= USABLE) }
		stale++;
		d_step { inTask--; finished++ }
	fi;

	/* Worker.Leave */
	withdrawUnlessReady();
	d_step { wanted = false; lent = false }
	if
	:: sent -> releaseSeat()
	:: else
	fi;
	lastLook();
	drop();
	d_step { aliveDone() }
}
#endif

#ifdef WAIT
active proctype otherSingle() {
	byte heir;
	releaseSeat()
}
#endif

#ifdef OWN
active proctype otherCrew() {
	byte heir;
	if
	:: elsewhere = false; releaseSeat()
	:: skip
	fi
}
#endif

/* The gate may grant late, which covers pauses, a lowered limit and other users. */
active proctype gate() {
end:	do
	:: d_step {
			line != NONE && running < LIMIT ->
			assert(!granted[line] && !dismissed[line] && !done);
			running++;
			granted[line] = true;
			alive = alive + !wake[line];
			line = NONE
		}
#ifdef SHARED
	:: stopped || closed && finished == accepted -> break
#endif
	od
}

#ifndef LAUNCH
active proctype submitter() {
	LOCALS;
	byte submitted;
	do
	:: d_step { !closed && !inMu && submitted < TASKS -> inMu = true; submitted++; accepted++; queued++ }
#ifdef NO_NUDGE_UNDER_LOCK
		inMu = false;
#endif
#ifndef NO_NUDGE
		nudge();
#endif
		inMu = false
	:: closed -> break
	od
}
#endif

/* Shutdown. In a call, it is the end of the source and then the join. */
active proctype shutdown() {
	LOCALS;
#ifdef LAUNCH
	/* Crew.Launch */
	d_step { accepted = TASKS; queued = TASKS }
	nudge();
	if
	:: state & POLLING
	:: d_step { !(state & POLLING) -> state = state | POLLING }
		state = state & ~POLLING;
#ifndef NO_LAUNCH_RELAY
		relay()
#endif
	fi;
#endif
	d_step { !inMu -> closed = true }
	drop();
#ifdef CALL
	if
	:: done
	:: stopped ->
		halted = true;
#ifndef NO_HALT_WITHDRAW
		withdraw()
#endif
	fi;
#endif
	d_step {
		done ->
		assert(finished == accepted || stopped && finished + queued == accepted);
		assert(holds == 0 && state == 0 && running <= FOREIGN && idles == 0 && line == NONE);
#ifdef SEATS
		assert(seatLine[0] == NONE);
#ifdef OWN
		assert(own == 1 && seated[0] == 0 && seated[1] == 0);
#else
		assert(seats <= FOREIGN && seated[0] == 0 && seated[1] == 0);
#endif
#endif
		for (w : 0 .. WORKERS - 1) { assert(!used[w]) }
		w = 0
	}
}

#if defined(CALL) && !defined(LAUNCH)
active proctype cancel() {
	if
	:: stopped = true
	:: skip
	fi
}
#endif

#ifdef LINGER
active proctype sweeper() {
	byte w;
end:	do
	:: d_step { idles > 0 && holds > 0 -> dismissOldest() }
	od
}
#endif

#ifdef SKIP
/* promise.skip */
active proctype skipper() {
	LOCALS;
end:	d_step { queued > 0 -> assert(holds > 0); holds++; dead++; finished++ }
	stale++;
#ifndef NO_SKIP_RECHECK
	again = true;
	recheck();
#endif
	drop()
}
#endif

#ifdef RETRY
/* refused.end and refused.cancel. The task's own hold lasts until it is taken or cancelled. */
active proctype pause() {
	LOCALS;
end:	do
	:: d_step {
			paused -> paused = false; due = true;
#ifndef NO_DUE_HOLD
			holds++
#endif
		}
#ifndef NO_DUE_RELAY
		relay();
#endif
#ifndef NO_DUE_HOLD
		drop()
#endif
#ifdef SHARED
	:: d_step { paused || due -> paused = false; due = false; finished++ }
#ifndef NO_CANCEL_RECHECK
		again = true;
		recheck();
#endif
		lastLook();
		drop()
#endif
	od
}
#endif

#ifdef NESTED
/* The slow path of Pool.submit. The task may return once owns has said yes. */
active proctype nested() {
	LOCALS;
#ifndef NO_TRY_HOLD
end:	d_step { holds > 0 -> holds++ }
#else
	holds++;
#endif
	if
	:: inTask > 0 ->
		d_step { accepted++; queued++ }
		nudge()
	:: else
	fi;
	drop()
}
#endif
