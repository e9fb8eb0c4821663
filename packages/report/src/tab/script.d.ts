/** The tab's browser module as text, which the build makes from page/tab. */
declare const script: string;
export default script;
