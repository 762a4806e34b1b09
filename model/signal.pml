/*
 * The Signal of internal/wake, as submitters use it to wait for room in a pool:
 * they wait in turn, and workers make room and call Wake.
 *
 * Checked: no submitter is left waiting while there is room, also after one has
 * given up and left the signal armed or a value in its channel.
 *
 * Each NO_ switch removes a step of the protocol.
 */

#define SUBMITTERS 3

byte room;
bool turn; /* Pool.turn is taken */

bool armed;
byte ch;        /* values in the channel */
byte receivers; /* goroutines blocked on it */

active [SUBMITTERS] proctype worker() {
#ifndef NO_CHANGE_FIRST
	room++;
#endif
	if
	:: !armed
	:: armed ->
		if
		:: !armed
		:: atomic { armed -> armed = false }
#ifdef NO_BUFFER
			ch = (receivers > 0 -> 1 : ch)
#else
			ch = 1
#endif
		fi
	fi;
#ifdef NO_CHANGE_FIRST
	room++
#endif
}

active [SUBMITTERS] proctype submitter() {
	bool patient; /* its context never ends */
	if
	:: patient = true
	:: skip
	fi;
#ifndef NO_TURN
	atomic { !turn -> turn = true }
#endif
#ifdef NO_REARM
	armed = true;
#endif
	do
	:: atomic { room > 0 -> room-- }
		break
	:: room == 0 ->
#ifndef NO_REARM
		armed = true;
#endif
#ifndef NO_SECOND_TEST
		if
		:: atomic { room > 0 -> room-- }
			break
		:: room == 0
		fi;
#endif
		receivers++;
		if
		:: atomic { ch > 0 -> ch = 0; receivers-- }
		:: atomic { !patient -> receivers-- }
			break
		fi
	od;
	turn = false
}
