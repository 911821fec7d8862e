// SPDX-License-Identifier: GPL-2.0

/** Service MS: gets its loop compiled, takes faults that the JVM handles, and sleeps that long. */
public class Service {
	static int length(String text) {
		try {
			return text.length();
		} catch (NullPointerException error) {
			return 1;
		}
	}

	public static void main(String[] args) throws InterruptedException {
		long sum = 0;

		for (int request = 1; request <= 2000000; request++)
			sum += length(request % 100000 == 0 ? null : "request");
		System.gc();
		System.err.println("slow from here on");
		Thread.sleep(Long.parseLong(args[0]));
		System.out.println(sum);
		System.exit(3);
	}
}
