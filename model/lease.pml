/*
 * The lease hand-shake of internal/gate, at a limit of 1. A holder runs two
 * tries and does not lock the gate between them unless EndLease tells it to. Two
 * nested requests carry the lease of the first try, which may wait for them or not.
 *
 * Checked:
 *   - The second try never runs beside a borrower, nor two borrowers together.
 *   - A try that waits for its nested work is not left waiting.
 *   - Every request is granted, and the place is counted once and given back.
 *
 * Each NO_ switch removes a step of the protocol.
 */

#define NESTED 2
#define NONE   NESTED

byte turn; /* the first try's lease is live while this is 0 */
bool asked;

/* The gate. Only ask has steps that the holder can see while it is locked. */
bool mu;
byte running = 1;
byte borrower = NONE;
bool waiting[NESTED], asking[NESTED], held[NESTED];

byte busy, ended; /* tries that run, the lending one aside; nested ones that are over */

inline grant(p) {
	waiting[p] = false;
	asking[p] = false;
	held[p] = true
}

inline lend() {
	if
	:: borrower == NONE && asking[0] -> borrower = 0; grant(0)
	:: borrower == NONE && asking[1] -> borrower = 1; grant(1)
	:: else
	fi
}

inline dispatch() {
	if
	:: running == 0 && waiting[0] -> running++; grant(0)
	:: running == 0 && waiting[1] -> running++; grant(1)
	:: else
	fi
}

/* A borrower that outlives the lease inherits the place. */
inline endLease() {
	turn++;
	if
	:: asked ->
		asked = false;
#ifndef NO_HEIR
		kept = borrower == NONE;
#endif
		borrower = NONE;
		asking[0] = false;
		asking[1] = false
	:: else
	fi
}

inline try() {
	atomic { busy++; assert(busy == 1) }
	busy--
}

active proctype holder() {
	bool report, kept = true;
	if
	:: true -> ended == NESTED
	:: skip
	fi;

	/* EndLease */
#ifdef NO_TURN_FIRST
	report = asked;
	turn++;
#else
	turn++;
	report = asked;
#endif

	if
#ifndef NO_REPORT
	:: report -> atomic { !mu -> endLease() } /* Next */
#endif
	:: else
	fi;
	if
	:: kept ->
		try();
		atomic { /* Release */
			!mu -> endLease();
			running = running - kept;
			dispatch()
		}
	:: else
	fi;
	atomic { ended == NESTED -> assert(running == 0 && !asking[0] && !asking[1]) }
}

active [NESTED] proctype nested() {
	bool live;
#define me (_pid - 1)

	/* Request */
	atomic { !mu -> mu = true; waiting[me] = true }
#ifdef NO_ASKED_FIRST
	live = turn == 0;
	asked = true;
#else
	asked = true;
	live = turn == 0;
#endif
	atomic {
#ifdef NO_LIVE_CHECK
		live = true;
#endif
		if
		:: live -> asking[me] = true; lend()
		:: else
		fi;
		dispatch();
		mu = false
	}

	held[me];
	try();

	/* Release */
	atomic {
		!mu ->
		if
		:: borrower == me ->
			borrower = NONE;
#ifndef NO_LEND_AGAIN
			lend()
#endif
		:: else -> running--; dispatch()
		fi;
		ended++
	}
}
