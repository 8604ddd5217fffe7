// Starts a second Mono, which makes its mistake only once the first has ended.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static class Family {
  [DllImport("faulty")] static extern int overrun(int n);

  [MethodImpl(MethodImplOptions.NoInlining)]
  static void InParent() { overrun(1); }

  [MethodImpl(MethodImplOptions.NoInlining)]
  static void InChild() { overrun(1); }

  static int Main(string[] args) {
    if (args.Length > 0) {
      Console.OpenStandardInput().ReadByte();
      InChild();
      return 0;
    }
    var child = new ProcessStartInfo("mono", "Family.exe child");
    child.UseShellExecute = false;
    child.RedirectStandardInput = true;
    GC.KeepAlive(Process.Start(child));
    InParent();
    return 7;
  }
}
