/*
 * Suspend and Resume of internal/gate with lending, at a limit of 1. A parent has the
 * place, waits for two nested tries, and then works. Each of those may block up to twice:
 * for a moment, or until an unrelated try has run. Each step of the gate is atomic, as
 * under its lock. lease.pml has the hand-shake with a holder that does not take that.
 *
 * Checked:
 *   - Every try ends.
 *   - A try that works is counted, and works alone unless a Resume was cancelled.
 *   - No place is left over.
 *
 * Each NO_ switch removes a step of the protocol.
 */

#define PARENT   0 /* the nested tries are 1 and 2 */
#define STRANGER 3
#define NONE     4

mtype = { asking, resuming };
mtype request[4];
bool placeless[4], ended[4], cancelled;
byte count[4]; /* of its suspension */
byte running = 1, borrower = NONE, busy;

inline giveUp(p) {
	placeless[p] = true;
	running--
}

/* Gate.lend, for the parent. The nested tries lend to nobody. */
inline lend() {
	if
#ifndef NO_GIVE_BACK
	:: borrower == NONE && count[PARENT] > 0 && !placeless[PARENT] -> giveUp(PARENT)
#endif
	:: else
	fi;
	if
	:: borrower == NONE && !placeless[PARENT] && request[1] == asking -> borrower = 1; request[1] = 0
	:: borrower == NONE && !placeless[PARENT] && request[2] == asking -> borrower = 2; request[2] = 0
	:: else
	fi
}

inline restore(p) {
	if
	:: placeless[p] && count[p] == 0 -> placeless[p] = false; running++
	:: else
	fi
}

inline unsuspend(p) {
	count[p]--;
#ifndef NO_AROUND
	count[PARENT]--;
#endif
}

inline undo(p) {
	unsuspend(p);
	restore(p)
}

#define RESUMING (request[1] == resuming || request[2] == resuming)

inline dispatch() {
	if
	:: running == 0 && request[1] == resuming -> request[1] = 0; undo(1)
	:: running == 0 && request[2] == resuming -> request[2] = 0; undo(2)
	:: running == 0 && !RESUMING && request[1] == asking -> request[1] = 0; running++
	:: running == 0 && !RESUMING && request[2] == asking -> request[2] = 0; running++
	:: running == 0 && !RESUMING && request[STRANGER] == asking -> request[STRANGER] = 0; running++
	:: else
	fi
}

inline work() {
	atomic { busy++; assert(!placeless[_pid] && busy <= running && (busy == 1 || cancelled)) }
	busy--
}

inline release() {
	atomic { running--; dispatch(); ended[_pid] = true }
}

active proctype parent() {
	ended[1] && ended[2];
	work();
	release();
	atomic { ended[STRANGER] -> assert(running == 0) }
}

active [2] proctype nested() {
	byte blocks;
	atomic { request[_pid] = asking; lend(); dispatch() }
	request[_pid] == 0;
	work();
	do
	:: blocks < 2 ->
		atomic { /* Suspend */
			blocks++;
			count[_pid]++;
#ifndef NO_AROUND
			count[PARENT]++;
			lend();
#endif
			giveUp(_pid);
			dispatch()
		}
		if
		:: true -> ended[STRANGER]
		:: skip
		fi;
		atomic { request[_pid] = resuming; dispatch() }
		if
		:: request[_pid] == 0
		:: atomic {
			request[_pid] == resuming ->
			request[_pid] = 0;
			cancelled = true;
#ifdef NO_COUNT_ON_CANCEL
			unsuspend(_pid)
#else
			undo(_pid)
#endif
		}
		fi;
		work()
	:: true -> break
	od;
	atomic { /* Gate.vacate */
		if
		:: borrower == _pid -> borrower = NONE; lend()
		:: else -> running--
		fi;
#ifndef NO_RESTORE
		restore(PARENT);
		lend();
#endif
		dispatch();
		ended[_pid] = true
	}
}

active proctype stranger() {
	atomic { request[STRANGER] = asking; dispatch() }
	request[STRANGER] == 0;
	work();
	release()
}
