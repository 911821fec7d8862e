// SPDX-License-Identifier: GPL-2.0

import java.util.TreeMap;
import java.util.zip.Deflater;

/** Busy: computes in compiled code and in a native library, and leaves garbage. */
public class Busy {
	static int render(int request) {
		TreeMap<String, Integer> rows = new TreeMap<>();
		var deflater = new Deflater();

		for (int i = 0; i < 2000; i++)
			rows.merge("key" + (i * 7919 + request) % 500, i, Integer::sum);
		deflater.setInput(rows.toString().getBytes());
		deflater.finish();
		request = deflater.deflate(new byte[8192]);
		deflater.end();
		return request;
	}

	public static void main(String[] args) {
		for (int request = 0; render(request) > 0;)
			request++;
	}
}
