import type * as z from "zod";
import type { HostPolicy } from "../agent/gate.ts";
import type { Sender } from "../protocol/records.ts";
import type { Client } from "./client.ts";
import type { Services } from "./services.ts";
import type { Tool } from "./tool.ts";

/** What a host adds to the runs that it starts. */
export interface HostExtras {
  policy?: HostPolicy | undefined;
  tools: Tool[];
  productName?: string | undefined;
  /** Marks the requests and steering messages of a client that is not at the computer. */
  sender?: Sender;
}

/** Calls a method of the host's own, about one tool call. */
export type CallBack = (
  method: string,
  params: { callId: string; [field: string]: unknown },
  signal: AbortSignal,
) => Promise<unknown>;

/** The client that is calling, as a method sees it. */
export interface Connection {
  host: HostExtras;
  /** Aborts when the client closes. */
  signal: AbortSignal;
  /** Sends the client every event of the session from now on. */
  watchSession(sessionId: string): void;
  unwatchSession(sessionId: string): void;
  /** Sends the client the events of a run that was just started, and of the slices that follow it. */
  followRun(run: { runId: string; sessionId: string }): void;
  /** Resolves when the client has been handed every event of the session stored so far. */
  caughtUp(sessionId: string): Promise<void>;
  /** A client with this one's policy, tools and events, whose messages are marked as coming from `sender`. */
  clientFor(sender: Sender): Client;
  /** Absent when the client cannot be called back. */
  callBack?: CallBack | undefined;
}

export interface MethodContext {
  services: Services;
  connection: Connection;
}

export interface Method<Params extends z.ZodType = z.ZodType, Result extends z.ZodType = z.ZodType> {
  description: string;
  params: Params;
  result: Result;
  /** An exception to `Feature.readsRuns`. */
  readsRuns?: false;
  handle(params: z.output<Params>, context: MethodContext): z.output<Result> | Promise<z.output<Result>>;
}

export const defineMethod = <Params extends z.ZodType, Result extends z.ZodType>(method: Method<Params, Result>) =>
  method;
