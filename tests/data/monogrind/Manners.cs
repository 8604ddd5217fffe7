// Shows what a program is given, and ends as it is told to.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static class Manners {
  [DllImport("faulty")] static extern int overrun(int n);
  [DllImport("libc")] static extern int getpid();

  [MethodImpl(MethodImplOptions.NoInlining)]
  static void Newest() { overrun(1); }

  [MethodImpl(MethodImplOptions.NoInlining)]
  static int LengthOf(int[] numbers) { return numbers.Length; }

  static int Main(string[] args) {
    Console.WriteLine(getpid());
    if (args[0] == "wait") {
      Newest();
      Console.ReadLine();
      return 0;
    }
    foreach (string arg in args) Console.WriteLine("[" + arg + "]");
    Console.WriteLine(Environment.GetEnvironmentVariable("MONO_DEBUG"));
    Console.Write(Console.In.ReadToEnd());
    Console.Error.WriteLine("==1==    at 0x1: ???");
    // The child must start without complaint, and finds no trace of monogrind.
    var child = new ProcessStartInfo("sh", "-c \"env | grep -e TRACEKIT_JIT -e PRELOAD.*/proc/\"");
    child.UseShellExecute = false;
    Process.Start(child).WaitForExit();
    try { return LengthOf(null); } catch (NullReferenceException) { return 42; }
  }
}
