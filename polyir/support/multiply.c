// Multiplication for the compiled build, which a signal cannot make fail.
//
// CPython runs signal handlers while it multiplies big integers, and mypyc takes any failure of a
// product for a lack of memory, and aborts. So setup.py has compiled code call this function in
// place of PyNumber_Multiply. It finishes the product, and raises the handler's exception when
// interpreted code next runs, as happens to a signal anywhere else in compiled code. Products that
// fit a machine word never come here.

#undef PyNumber_Multiply
#include <Python.h>

// Handlers and pending calls both run only in the main thread, so these need no lock.
static PyObject *held_type, *held_value, *held_traceback;

static int raise_held(void *unused) {
  (void)unused;
  PyErr_Restore(held_type, held_value, held_traceback);
  held_type = held_value = held_traceback = NULL;
  return -1;
}

static void hold_exception(void) {
  if (held_type != NULL) {
    PyErr_Clear();  // As with pending signals, a second one adds nothing.
    return;
  }
  PyErr_Fetch(&held_type, &held_value, &held_traceback);
  if (Py_AddPendingCall(raise_held, NULL) < 0) {  // The queue is full.
    raise_held(NULL);
    PyErr_Clear();
    PyErr_SetInterrupt();
  }
}

PyObject *polyir_multiply(PyObject *left, PyObject *right) {
  for (;;) {
    PyObject *product = PyNumber_Multiply(left, right);
    if (product != NULL || !PyLong_CheckExact(left) || !PyLong_CheckExact(right) ||
        PyErr_ExceptionMatches(PyExc_MemoryError)) {
      return product;
    }
    hold_exception();
  }
}
