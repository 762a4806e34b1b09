/*
 * The queue of internal/queue: one pusher, two poppers, and rings of two slots, in parts of PART.
 * A Run only puts off the count of a slot, as any interleaving may.
 *
 * Checked:
 *   - Each item is popped once, in order, and with the value that was pushed.
 *   - Pop finds nothing only if every Push that had returned before it has been popped.
 *
 * ITEMS are pushed, and each popper calls Pop POPS times. Each NO_ switch removes
 * a step of the protocol.
 */

#define SIZE  2
#define RINGS 3
#define NIL   RINGS
#define slot(r, i) ((r) * SIZE + ((i) - start[r]) % SIZE)
#define part(r, i) (slot(r, i) / PART)

byte seq[RINGS * SIZE], value[RINGS * SIZE]; /* item i has the value i + 1 */
byte start[RINGS], counted[RINGS * SIZE / PART], next[RINGS] = NIL;
byte head, tail, first = NIL, last = NIL;

byte pushed;       /* calls of Push that have returned */
byte popped[ITEMS];

inline renew() {
	atomic {
		r = (last == NIL -> 0 : last + 1);
		start[r] = tail;
		if
		:: last == NIL -> first = r
#ifndef NO_LINK
		:: last != NIL -> next[last] = r
#endif
		:: else
		fi;
		last = r;
		r = 0
	}
}

active proctype pusher() {
	byte r;
	do
	:: pushed == ITEMS -> break
	:: pushed < ITEMS ->
		if
		:: last == NIL -> renew()
#ifndef NO_FREE_CHECK
		:: last != NIL && slot(last, tail) % PART == 0 &&
		   counted[part(last, tail)] != (tail - start[last]) / SIZE * PART ->
end:			last + 1 < RINGS;
			renew()
#endif
		:: else
		fi;
#ifdef NO_VALUE_FIRST
		seq[slot(last, tail)] = tail + 1;
#endif
		atomic { value[slot(last, tail)] = tail + 1; tail++ }
#ifndef NO_VALUE_FIRST
		seq[slot(last, tail - 1)] = tail;
#endif
		pushed++
	:: last != NIL && last + 1 < RINGS -> /* The ring is too large. If it is empty, this is Trim. */
		if
		:: head == tail -> renew(); first = last
		:: renew()
		fi
	od
}

active [2] proctype popper() {
	byte pops, before, r, n, i;
	do
	:: pops == POPS -> break
	:: atomic { pops < POPS -> pops++; before = pushed }
		do
		:: atomic { first == NIL -> assert(before == 0) }
			break
		:: atomic { first != NIL -> r = first }
			i = head;
			if
			:: seq[slot(r, i)] == i + 1 ->
				if
#ifdef NO_HEAD_SWAP
				:: head = i + 1;
#else
				:: atomic { head == i -> head++ }
#endif
#ifdef NO_READ_FIRST
					counted[part(r, i)]++;
#endif
					atomic {
						assert(value[slot(r, i)] == i + 1 && popped[i] == 0);
						value[slot(r, i)] = 0;
						popped[i]++
					}
#ifndef NO_READ_FIRST
					counted[part(r, i)]++;
#endif
					break
				:: head != i
				fi
			:: else ->
				n = next[r];
				if
#ifdef NO_START_CHECK
				:: n != NIL ->
#else
				:: n != NIL && i >= start[n] ->
#endif
					first = (first == r -> n : first)
				:: else ->
					if
#ifndef NO_HEAD_CHECK
					:: head != i
#endif
					:: else ->
						if
						:: seq[slot(r, i)] == i + 1
						:: else -> assert(head >= before); break
						fi
					fi
				fi
			fi;
			atomic { r = 0; n = 0; i = 0 }
		od;
		atomic { before = 0; r = 0; n = 0; i = 0 }
	od
}
