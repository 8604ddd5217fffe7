"""Threads that compute, sleep, use a queue and import extension modules, beside a child process."""
import os
import queue
import threading
import time

results = queue.Queue()


def work():
    import json
    import zlib

    for _ in range(30):
        text = json.dumps(list(range(10000))).encode()
        results.put(len(json.loads(zlib.decompress(zlib.compress(text)))))
        time.sleep(0.001)


if os.fork() == 0:
    os._exit(0)
threads = [threading.Thread(target=work) for _ in range(4)]
for thread in threads:
    thread.start()
print(sum(results.get() for _ in range(120)), os.wait()[1])
