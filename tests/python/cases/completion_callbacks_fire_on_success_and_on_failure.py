"""On an out-of-order queue, commands wait for a user event and their callbacks then fire;
when a user event fails, its CL_COMPLETE callback fires too, with the negative status."""

import queue as mailbox

import numpy as np
import pyopencl as cl

COMPLETE = cl.command_execution_status.COMPLETE
ctx = cl.create_some_context(interactive=False)
any_order = (
    ctx.devices[0].queue_properties & cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
)
queue = cl.CommandQueue(ctx, properties=any_order)
heard = mailbox.Queue()

buf = cl.Buffer(ctx, cl.mem_flags.READ_WRITE, 64)
gate = cl.UserEvent(ctx)
whole = cl.enqueue_fill_buffer(queue, buf, np.int32(5), 0, 64, wait_for=[gate])
part = cl.enqueue_fill_buffer(queue, buf, np.int32(9), 16, 8, wait_for=[whole])
part.set_callback(COMPLETE, heard.put)
queue.flush()
assert part.command_execution_status > COMPLETE and heard.empty()
gate.set_status(COMPLETE)
assert heard.get(timeout=2) == COMPLETE
got = np.empty(16, np.int32)
cl.enqueue_copy(queue, got, buf, wait_for=[part])
np.testing.assert_array_equal(got, [5] * 4 + [9] * 2 + [5] * 10)

doomed = cl.UserEvent(ctx)
doomed.set_callback(COMPLETE, heard.put)
doomed.set_status(-77)
assert doomed.command_execution_status == -77
try:
    assert heard.get(timeout=2) < 0
except mailbox.Empty:
    raise AssertionError("no callback for the failed event") from None
