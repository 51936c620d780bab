"""The course's public functions and classes, and the work behind its commands.

``tracing``, ``separability`` and ``teaching`` hold the functions of ``rosenblatt``, ``plots`` those of
``rosenblatt.plots``, and ``textbook`` and ``presets`` those of ``rosenblatt.textbook``. ``commands`` and
``figures`` serve the commands that have no public function, and ``options`` declares their flags.
"""
